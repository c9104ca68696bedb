"""`netglass verify`."""

from __future__ import annotations

from typing import Any

import click

from netglass.checks.findings import Finding
from netglass.cli import options
from netglass.cli.help import Command
from netglass.cli.output import bold, section, show, show_json, table
from netglass.espdl.verify import OutputReplay, verify
from netglass.text import listing, plural, printable


@click.command("verify", cls=Command)
@click.argument("model", type=options.FILE)
@options.chip_option
@options.timeout_option
@options.json_option
@options.reading_options
def command(model: str, target: str | None, as_json: bool, **reading: Any) -> None:
    """Replay an ESP-DL model's test vectors on this computer.

    Without --target, each chip is tried. The exit status is 1 if none matches.
    """
    found = verify(options.open_model(model, reading), target=target)
    if as_json:
        show_json(found.to_dict())
    else:
        verdict = f"matches on {listing(found.matches)}" if found.matches else "does not match"
        if found.target in found.faults and not found.matches:
            verdict += f": {found.target} would not compute what the replay does"
        lines = [f"{bold(model)}  {verdict}"]
        for chip, outputs in found.by_chip.items():
            rows = table(map(_row, outputs), "<<", labels=True)
            lines += section(chip, [*rows, *_fault_lines(found.faults.get(chip, []), chip)])
        for chip, reason in found.ruled_out.items():
            lines += section(chip, [f"  can't run it: {reason}"])
        show(lines)
    raise click.exceptions.Exit(0 if found.matches else 1)


def _fault_lines(faults: list[Finding], chip: str) -> list[str]:
    if not faults:
        return []
    lines = [printable(f"  {faults[0].where}: {faults[0].message}")]
    return [*lines, f"  `netglass check --target {chip}` explains {plural(len(faults), 'fault')}"]


def _row(output: OutputReplay) -> tuple[str, str]:
    name, mismatches, total, difference = output
    if mismatches:
        return name, f"{mismatches:,} of {total:,} values differ, by up to {difference:g}"
    closeness = f"within the tolerance, off by up to {difference:g}" if difference else "exact"
    return name, f"all {total:,} {closeness}"
