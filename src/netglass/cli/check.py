"""`netglass check`."""

from __future__ import annotations

from typing import Any

import click

from netglass.checks.runner import check
from netglass.cli import options
from netglass.cli.output import show, show_json


@click.command("check")
@click.argument("models", nargs=-1, required=True, type=options.FILE)
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@options.json_option
@options.reading_options
def command(models: tuple[str, ...], strict: bool, as_json: bool, **reading: Any) -> None:
    """Find out whether models will run, and if not, why."""
    reports = {path: check(options.open_model(path, reading)) for path in models}
    if as_json:
        show_json({"files": [{"path": path} | each.to_dict() for path, each in reports.items()]})
    else:
        show(map(str, reports.values()))
    failing = ("error", "warning") if strict else ("error",)
    raise click.exceptions.Exit(any(each.verdict in failing for each in reports.values()))
