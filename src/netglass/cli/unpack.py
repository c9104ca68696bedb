"""`netglass unpack`."""

from __future__ import annotations

import click

from netglass.cli import options
from netglass.cli.help import Command
from netglass.cli.output import show_written
from netglass.formats.espdl.packing import unpack


@click.command("unpack", cls=Command)
@click.argument("pack", type=options.FILE)
@click.option(
    "-o",
    "--output",
    required=True,
    type=options.OUTPUT,
    metavar="FOLDER",
    help="Where to write them.",
)
@options.json_option
def command(pack: str, output: str, as_json: bool) -> None:
    """Write each model of an ESP-DL pack to a file of its own."""
    show_written(unpack(pack, output), as_json=as_json)
