"""The options of the commands that run a model."""

from __future__ import annotations

import click

from netglass.cli.options import FILE

inputs_option = click.option(
    "--inputs", type=FILE, metavar="FILE.npz", help="The inputs to run it on. The rest are made up."
)
seed_option = click.option(
    "--seed", type=click.IntRange(0), default=0, help="The seed of the made-up inputs."
)
provider_option = click.option(
    "--provider", metavar="NAME", help="An execution provider of onnxruntime; the CPU by default."
)
timeout_option = click.option(
    "--timeout", type=float, metavar="SECONDS", help="Take a longer run of the model for a hang."
)
