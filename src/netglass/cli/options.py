"""The arguments and options that several commands share."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import click

from netglass.errors import FileError
from netglass.formats.inputs import Input
from netglass.formats.loading import load
from netglass.formats.remote.urls import Url, is_url
from netglass.model.model import Model
from netglass.wire.reads import note_path

Command = TypeVar("Command", bound=Callable[..., Any])


class _GuardedPath(click.Path):
    """Unless it is the `output`, the command can't write over it, however it is read."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isinstance(value, str) and is_url(value):
            return Url(value)  # So that no command can print its token.
        if param is None or param.name != "output":
            note_path(value)
        return super().convert(value, param, ctx)


# Existence is left to the library, whose errors say more. The type gives shells their completion.
FILE = _GuardedPath(readable=False, allow_dash=True)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
key_option = click.option("--key", help="The key of an encrypted ESP-DL file: hex, or a file.")
target_option = click.option(
    "--target", metavar="CHIP", help="The chip whose arithmetic counts: esp32, esp32s3 or esp32p4."
)


def reading_options(command: Command) -> Command:
    """The options of `load`, which reach the command as keyword arguments of the same names."""
    member = click.option("--member", help="The model to open, in an archive, pack or repository.")
    data_dir = click.option(
        "--data-dir",
        type=click.Path(exists=True, file_okay=False),
        help="The folder of the external data, if it is not beside the model.",
    )
    hidden = click.option(
        "--allow-hidden-data", is_flag=True, help="Read external data from hidden files or folders."
    )
    return key_option(member(data_dir(hidden(command))))


def take_reading(settings: dict[str, Any]) -> dict[str, Any]:
    """Take those of `reading_options` out of a command's keyword arguments."""
    return {name: settings.pop(name) for name in ("key", "member", "data_dir", "allow_hidden_data")}


def size_options(command: Command) -> Command:
    """`dims` and `shapes`, as `infer` takes them."""
    dims = click.option(
        "--dim",
        "dims",
        metavar="NAME=N",
        multiple=True,
        callback=partial(_assignments, parse=int, example="batch=1"),
        help="The size of a named dimension. May be repeated.",
    )
    shapes = click.option(
        "--shape",
        "shapes",
        metavar="INPUT=1x3x224x224",
        multiple=True,
        callback=partial(_assignments, parse=_sizes, example="image=1x3x224x224"),
        help="The shape of an input. May be repeated.",
    )
    return dims(shapes(command))


def _assignments(
    context: click.Context,
    parameter: click.Parameter,
    texts: tuple[str, ...],
    *,
    parse: Callable[[str], Any],
    example: str,
) -> dict[str, Any]:
    try:
        pairs = (text.rsplit("=", 1) for text in texts)
        return {name: parse(value) for name, value in pairs}
    except ValueError:
        raise click.BadParameter(f"write it as in {example}") from None


def _sizes(text: str) -> list[int]:
    sizes = text.strip("[]() ").lower().replace(",", "x")
    return [int(size) for size in sizes.split("x")] if sizes else []


def open_model(argument: str, reading: dict[str, Any]) -> Model:
    model = load(source(argument), **reading)
    # With the collector off, a cycle keeps the model to the end, which saves freeing it piecemeal.
    keeper: list[object] = [model]
    keeper.append(keeper)
    return model


def source(argument: str) -> Input:
    if argument != "-":
        return argument
    if sys.stdin is None:
        raise FileError("standard input is closed", help="pipe a model into it, or give a path")
    return sys.stdin.buffer
