"""`netglass draw`."""

from __future__ import annotations

from typing import Any

import click

from netglass.cli import options
from netglass.cli.output import bold, show
from netglass.drawing.heat import MEASURES
from netglass.drawing.themes import THEMES
from netglass.picture import DIRECTIONS, draw


@click.command("draw")
@click.argument("model", type=options.FILE)
@click.argument("other", type=options.FILE, required=False)
@click.option(
    "-o", "--output", required=True, type=options.FILE, help="A .svg, .png, .html or .json file."
)
@click.option(
    "--expand", metavar="SCOPE", multiple=True, help="Open a scope, or all. May be repeated."
)
@click.option("--flat", is_flag=True, help="Draw every operator, without groups.")
@click.option("--around", metavar="NODE", help="Draw only what is near one node.")
@click.option("--radius", type=click.IntRange(0), default=3, help="How many steps count as near.")
@click.option("--direction", type=click.Choice(DIRECTIONS), default="down")
@click.option("--theme", type=click.Choice(list(THEMES)), default="light")
@click.option("--color", type=click.Choice(list(MEASURES)), help="Colour the boxes by a figure.")
@options.size_options
@options.reading_options
def command(
    model: str,
    other: str | None,
    output: str,
    **settings: Any,
) -> None:
    """Draw a model: flat if it is small, and else as an overview.

    With OTHER, the two are drawn as one, with what changed marked.
    """
    reading = options.take_reading(settings)
    loaded = options.open_model(model, reading)
    draw(loaded, output, other=options.open_model(other, reading) if other else None, **settings)
    show([f"wrote {bold(output)}"], err=True)
