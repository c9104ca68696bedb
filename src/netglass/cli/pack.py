"""`netglass pack`."""

from __future__ import annotations

import click

from netglass.cli import options
from netglass.cli.help import Command
from netglass.cli.output import show, show_written
from netglass.formats.espdl.containers import DEFAULT_PACK_VERSION, PACK_KINDS
from netglass.formats.espdl.packing import pack
from netglass.text import listing, printable


@click.command("pack", cls=Command)
@click.argument("models", metavar="MODEL...", nargs=-1, required=True, type=options.FILE)
@click.option(
    "-o", "--output", required=True, type=options.OUTPUT, metavar="PACK", help="The pack to write."
)
@click.option(
    "--kind",
    type=click.Choice(PACK_KINDS, case_sensitive=False),
    help="PDL2 by default. PDL3 also has a version and a digest.",
)
@click.option(
    "--pack-version", "version", metavar="TEXT", help="Up to 15 characters. It implies PDL3."
)
@options.json_option
@options.key_option
def command(
    models: tuple[str, ...],
    output: str,
    kind: str | None,
    version: str | None,
    as_json: bool,
    key: str | None,
) -> None:
    """Pack ESP-DL models into one file, for one flash partition."""
    kind = kind or ("PDL2" if version is None else "PDL3")
    if version is not None and kind != "PDL3":
        raise click.UsageError("only a PDL3 pack has a version")
    names = pack(models, output, kind=kind, version=version or DEFAULT_PACK_VERSION, key=key)
    if not as_json:
        show([f"packed {printable(listing(names))} as {kind}"])
    show_written([output], as_json=as_json)
