"""The arguments and options that several commands share."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

from netglass.formats.inputs import Input
from netglass.formats.loading import load
from netglass.model.model import Model

Command = TypeVar("Command", bound=Callable[..., Any])

# Existence is left to the library, whose errors say more. The type gives shells their completion.
FILE = click.Path(readable=False, allow_dash=True)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def reading_options(command: Command) -> Command:
    """The options of `load`, which reach the command as keyword arguments of the same names."""
    member = click.option("--member", help="The model to open, in an archive of several.")
    data_dir = click.option(
        "--data-dir",
        type=click.Path(exists=True, file_okay=False),
        help="The folder of the external data, if it is not beside the model.",
    )
    return member(data_dir(command))


def open_model(argument: str, reading: dict[str, Any]) -> Model:
    model = load(source(argument), **reading)
    # With the collector off, a cycle keeps the model to the end, which saves freeing it piecemeal.
    keeper: list[object] = [model]
    keeper.append(keeper)
    return model


def source(argument: str) -> Input:
    return sys.stdin.buffer if argument == "-" else argument
