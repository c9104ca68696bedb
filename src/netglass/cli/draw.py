"""`netglass draw`."""

from __future__ import annotations

from typing import Any

import click

from netglass.cli import options
from netglass.cli.help import Command
from netglass.cli.output import show_written
from netglass.drawing.heat import MEASURES
from netglass.drawing.themes import THEMES
from netglass.picture import DIRECTIONS, draw


@click.command("draw", cls=Command)
@click.argument("model", type=options.FILE)
@click.argument("other", type=options.FILE, required=False)
@click.option(
    "-o",
    "--output",
    required=True,
    type=options.OUTPUT,
    metavar="FILE",
    help="A .svg, a .png, an interactive .html, or the layout as .json.",
)
@click.option(
    "--expand", metavar="MODULE", multiple=True, help="Open a group, or all. May be repeated."
)
@click.option("--flat", is_flag=True, help="Draw every node, without groups.")
@click.option("--around", metavar="NODE", help="Draw only what is near a node or value.")
@click.option(
    "--radius",
    type=click.IntRange(0),
    default=3,
    metavar="N",
    help="How many steps count as near; by default 3.",
)
@click.option(
    "--direction", type=click.Choice(DIRECTIONS), default="down", help="Which way it flows."
)
@click.option("--theme", type=click.Choice(list(THEMES)), default="light", help="The colours.")
@click.option("--color", type=click.Choice(list(MEASURES)), help="Colour the boxes by a figure.")
@options.json_option
@options.size_options
@options.reading_options
def command(model: str, other: str | None, output: str, as_json: bool, **settings: Any) -> None:
    """Draw a model: flat if it is small, and else as an overview.

    With OTHER, the two are drawn as one, with the changes marked.
    """
    reading = options.take_reading(settings)
    loaded = options.open_model(model, reading)
    draw(loaded, output, other=options.open_model(other, reading) if other else None, **settings)
    show_written([output], as_json=as_json, sizes=False)
