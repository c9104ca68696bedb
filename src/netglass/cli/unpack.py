"""`netglass unpack`."""

from __future__ import annotations

import click

from netglass.cli import options
from netglass.cli.output import bold, show
from netglass.formats.espdl.packing import unpack
from netglass.text import listing


@click.command("unpack")
@click.argument("pack", type=options.FILE)
@click.option("-o", "--output", required=True, type=options.FILE, help="The folder to write to.")
def command(pack: str, output: str) -> None:
    """Write each model of an ESP-DL pack to a file of its own."""
    show([f"wrote {listing([bold(str(path)) for path in unpack(pack, output)])}"], err=True)
