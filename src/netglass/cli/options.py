"""The arguments and options that several commands share."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import click

from netglass.cli.help import SHARED, Decorated, Option
from netglass.errors import FileError
from netglass.formats.inputs import Input
from netglass.formats.loading import load
from netglass.formats.remote.urls import Url, is_url
from netglass.model.model import Model
from netglass.wire.reads import note_path


class _InputPath(click.Path):
    """The command can't write over it, however it is read."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isinstance(value, str) and is_url(value):
            return Url(value)  # So that no command can print its token.
        note_path(value)
        return super().convert(value, param, ctx)


class _OutputPath(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "-":
            self.fail("name a file: - only stands for standard input", param, ctx)
        if isinstance(value, str) and is_url(value):
            self.fail("name a file: netglass does not write to a URL", param, ctx)
        return super().convert(value, param, ctx)


# Existence is left to the library, whose errors say more. The types give shells their completion.
FILE = _InputPath(readable=False, allow_dash=True)
OUTPUT = _OutputPath(readable=False)

_shared = partial(click.option, cls=Option, heading=SHARED)

all_option = _shared("--all", "show_all", is_flag=True, help="Shorten no list.")
json_option = _shared("--json", "as_json", is_flag=True, help="Print JSON.")
key_option = _shared(
    "--key", metavar="KEY", help="The key of an encrypted ESP-DL file: hex, or a file."
)
chip_option = click.option(
    "--target", metavar="CHIP", help="Compute ESP-DL as esp32, esp32s3 or esp32p4 does."
)
share_option = _shared(
    "--share-data", is_flag=True, help="Let OUT use IN's data files, and make no copy of them."
)
seed_option = _shared(
    "--seed", type=click.IntRange(0), default=0, metavar="N", help="The seed of made-up inputs."
)
provider_option = _shared(
    "--provider", metavar="NAME", help="Run on this execution provider instead of the CPU."
)


def inputs_option(*, several: bool = False) -> Callable[[Decorated], Decorated]:
    """In `edit`, `--inputs` cuts the graph, so `--samples` is the name that works everywhere."""
    return _shared(
        "--inputs",
        "--samples",
        type=FILE,
        metavar="FILE.npz",
        multiple=True,
        callback=None if several else _at_most_one,
        help="The inputs to run on, by name. Those left out are made up.",
    )


def _at_most_one(
    context: click.Context, parameter: click.Parameter, files: tuple[str, ...]
) -> str | None:
    """click would silently keep the last."""
    if len(files) > 1:
        raise click.BadParameter(f"give one file, not {len(files)}")
    return files[0] if files else None


def _limit_time(context: click.Context, parameter: click.Parameter, seconds: float | None) -> None:
    if seconds is not None:
        from netglass.run.child import time_limit

        context.find_root().with_resource(time_limit(seconds))


timeout_option = _shared(
    "--timeout",
    type=float,
    metavar="SECONDS",
    expose_value=False,
    callback=_limit_time,
    help="Stop a runtime that takes longer to load or run a model.",
)


def reading_options(command: Decorated) -> Decorated:
    """The options of `load`, which reach the command as keyword arguments of the same names."""
    member = _shared(
        "--member", metavar="NAME", help="The model to open in an archive, pack or repository."
    )
    data_dir = _shared(
        "--data-dir",
        type=click.Path(exists=True, file_okay=False),
        metavar="FOLDER",
        help="Where the external data is, if not beside the model.",
    )
    hidden = _shared(
        "--allow-hidden-data", is_flag=True, help="Read external data from hidden files or folders."
    )
    return key_option(member(data_dir(hidden(command))))


def take_reading(settings: dict[str, Any]) -> dict[str, Any]:
    """Take those of `reading_options` out of a command's keyword arguments."""
    return {name: settings.pop(name) for name in ("key", "member", "data_dir", "allow_hidden_data")}


def size_options(command: Decorated) -> Decorated:
    """`dims` and `shapes`, as `infer` takes them."""
    dims = _shared(
        "--dim",
        "dims",
        metavar="NAME=N",
        multiple=True,
        callback=partial(_assignments, parse=int, example="batch=1"),
        help="Assume this size of a named dimension. May be repeated.",
    )
    shapes = _shared(
        "--shape",
        "shapes",
        metavar="INPUT=1x3x224x224",
        multiple=True,
        callback=partial(_assignments, parse=_sizes, example="image=1x3x224x224"),
        help="Assume this shape of an input. May be repeated.",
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
