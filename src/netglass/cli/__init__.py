"""The command line: arguments in, tables or JSON out. Each command is a module of this package."""

from __future__ import annotations

import gc
import io
import os
import sys
import warnings
from importlib import import_module
from typing import Any

import click

from netglass import __version__
from netglass.cli.output import report
from netglass.cli.signals import interrupt_on_signals
from netglass.errors import NetglassError, NetglassWarning
from netglass.wire.reads import reading

COMMANDS = {
    "view": "Explore a model in the browser, or compare two.",
    "info": "Show a model's inputs, outputs, operators and weights.",
    "tensor": "List, inspect or export weights.",
    "draw": "Draw a model as SVG, PNG or HTML.",
    "check": "Say whether a model will run on a target, and if not, why.",
    "run": "Run a model once, and show or save its outputs.",
    "profile": "Show where the work, the memory and the time go.",
    "diff": "Compare two models, their weights and their results.",
    "edit": "Simplify, resize, change opset or precision, or fit a target.",
    "convert": "Save a model in another file format.",
    "verify": "Replay an ESP-DL model's test vectors.",
    "pack": "Pack ESP-DL models into one file.",
    "unpack": "Take the models out of an ESP-DL pack.",
}
"""With their summaries, so that listing the commands imports none of them."""

EXIT_BAD_INPUT = 2
EXIT_INTERRUPTED = 130


class _Commands(click.Group):
    """Imports a command only when it is used, and turns our errors into messages."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"netglass.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            self._report_slip(error, ctx)
            ctx.exit(EXIT_BAD_INPUT)

    def _report_slip(self, error: click.UsageError, ctx: click.Context) -> None:
        from netglass.cli.slips import explained

        report("error", str(explained(error, self, ctx)))

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        word = args[0]
        if word == "help" and not ctx.resilient_parsing:
            if args[1:]:
                return self.resolve_command(ctx, [args[1], "--help"])
            click.echo(ctx.get_help())
            ctx.exit()
        if word not in COMMANDS and not word.startswith("-") and not ctx.resilient_parsing:
            if os.path.exists(word) or "." in word or os.sep in word:
                return super().resolve_command(ctx, ["view", *args])
            from netglass.cli.slips import unknown_command

            raise unknown_command(word, self, ctx)
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings(), reading():
            warnings.simplefilter("always", NetglassWarning)
            warnings.showwarning = lambda message, *_, **__: report("warning", str(message))
            try:
                return super().invoke(ctx)
            except click.UsageError as error:
                self._report_slip(error, ctx)
            except NetglassError as error:
                report("error", str(error))
            except MemoryError:
                report("error", "out of memory")
            except KeyboardInterrupt:
                report("error", "interrupted")
                raise click.exceptions.Exit(EXIT_INTERRUPTED) from None
        raise click.exceptions.Exit(EXIT_BAD_INPUT)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, "--version", message="netglass %(version)s")
def netglass() -> None:
    """Carry an ONNX or ESP-DL model from export to device.

    `netglass MODEL` opens the viewer, and `netglass COMMAND --help` explains a command.
    """


def main() -> None:
    gc.disable()  # A command is brief, and a model has no cycles to collect.
    interrupt_on_signals()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        netglass(prog_name="netglass")
    finally:
        gc.freeze()  # Python would scan every object once more on its way out.
