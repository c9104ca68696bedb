"""A wrong command or flag, told like any other error, with the command that does that job."""

from __future__ import annotations

import click

from netglass.errors import UsageError
from netglass.text import listing, printable, quoted, suggestion

_USUAL_WORDS = {
    "compare": "diff",
    "inspect": "info",
    "lint": "check",
    "optimize": "edit --simplify",
    "benchmark": "profile --measure",
}
"""What other tools call these jobs."""


def unknown_command(word: str, group: click.Group, ctx: click.Context) -> UsageError:
    meant = [f"{name} --{word}" for name in _commands_with(f"--{word}", group, ctx)]
    if word in _USUAL_WORDS:
        meant = [_USUAL_WORDS[word]]
    advice = suggestion(word, group.list_commands(ctx)) or "`netglass --help` lists them"
    return UsageError(f"no such command {quoted(word)}", help=_try(meant) or advice)


def explained(error: click.UsageError, group: click.Group, ctx: click.Context) -> UsageError:
    command = ctx.invoked_subcommand or ""
    advice = f"see `{' '.join(filter(None, ['netglass', command, '--help']))}`"
    if not isinstance(error, click.NoSuchOption):
        message = printable(error.format_message()).removesuffix(".")
        return UsageError(message[:1].lower() + message[1:], help=advice)
    flag = error.option_name
    owners = [f"{name} {flag}" for name in _commands_with(flag, group, ctx)]
    advice = _try(owners) or suggestion(flag, error.possibilities or ()) or advice
    return UsageError(f"{command or 'netglass'} has no option {printable(flag)}", help=advice)


def _commands_with(flag: str, group: click.Group, ctx: click.Context) -> list[str]:
    commands = {name: group.get_command(ctx, name) for name in group.list_commands(ctx)}
    return [
        name
        for name, command in commands.items()
        if command and any(flag in each.opts for each in command.params)
    ]


def _try(commands: list[str]) -> str:
    spelt = [f"`netglass {each}`" for each in commands]
    return f"did you mean {listing(spelt, most=3, last='or')}?" if 0 < len(spelt) <= 3 else ""
