"""`netglass pack`."""

from __future__ import annotations

import click

from netglass.cli import options
from netglass.cli.output import bold, show
from netglass.formats.espdl.containers import DEFAULT_PACK_VERSION, PACK_KINDS
from netglass.formats.espdl.packing import pack
from netglass.text import listing, printable


@click.command("pack")
@click.argument("models", nargs=-1, required=True, type=options.FILE)
@click.option("-o", "--output", required=True, type=options.FILE, help="The pack to write.")
@click.option(
    "--kind",
    type=click.Choice(PACK_KINDS, case_sensitive=False),
    help="PDL2, or with --pack-version PDL3, which has a digest too.",
)
@click.option("--pack-version", "version", help="Up to 15 characters, for a PDL3 pack.")
@options.key_option
def command(
    models: tuple[str, ...], output: str, kind: str | None, version: str | None, key: str | None
) -> None:
    """Pack ESP-DL models into one file, for one flash partition."""
    kind = kind or ("PDL2" if version is None else "PDL3")
    if version is not None and kind != "PDL3":
        raise click.UsageError("only a PDL3 pack has a version")
    names = pack(models, output, kind=kind, version=version or DEFAULT_PACK_VERSION, key=key)
    show([f"wrote {bold(output)}, a {kind} pack of {printable(listing(names))}"], err=True)
