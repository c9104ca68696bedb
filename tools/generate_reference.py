"""Write docs/commands.md from the commands' help, and docs/rules.md from the rules."""

from __future__ import annotations

import inspect
import re
import sys
from itertools import groupby
from pathlib import Path

import click

from netglass.checks.findings import Severity
from netglass.checks.registry import Rule
from netglass.checks.rules import all_rules
from netglass.cli import COMMANDS, netglass
from netglass.cli.help import OWN, SHARED, Command

DOCS = Path(__file__).parents[1] / "docs"

_COMMANDS = """\
# Commands

`make generate` writes this page from each command's `--help`.

Results go to stdout, and messages to stderr. A pipe gets the same text without colour, as does
`NO_COLOR`. Control characters are printed as escapes, and a name can be given back in that form. A
model may be a path, a [URL](files.md#remote-models), or `-` for standard input.

The exit status is 0 if all is well, and 1 if the answer is no: an error found, a difference or a
refused edit. It is 2 for wrong usage, a missing extra or an input that can't be read, and 130 after
Ctrl+C. `check` counts a file that it can't read as an error found.
"""

_READING = ["--key", "--member", "--data-dir", "--allow-hidden-data"]

_RULES = """\
# Rules

These are the findings of [`netglass check`](checking.md), as `make generate` lists them. Each is an
error unless it says otherwise. Some are milder in certain cases, which `--explain` tells:

```console
$ netglass check --explain baked-size
warning[baked-size]
  A dimension is declared dynamic, yet the model works for only one size of it.
...
```
"""


def pages() -> dict[Path, str]:
    return {DOCS / "commands.md": _commands_page(), DOCS / "rules.md": _rules_page()}


def _commands_page() -> str:
    sections = []
    shared: dict[str, click.Option] = {}
    for name in COMMANDS:
        command = netglass.get_command(click.Context(netglass), name)
        assert isinstance(command, Command)
        sections.append(_section(command))
        shared |= {each.opts[0]: each for each in command.options_by_heading().get(SHARED, [])}
    own = [each for flag, each in shared.items() if flag not in _READING]
    introduction = [
        f"## {SHARED}\n",
        "Each command names those of these that it takes:\n",
        _listed(own),
        "Every command that opens a model takes these:\n",
        _listed([shared[flag] for flag in _READING]),
    ]
    return "\n".join([_COMMANDS, *introduction, *sections])


def _section(command: Command) -> str:
    _, *arguments = command.collect_usage_pieces(click.Context(command))
    usage = " ".join(["netglass", str(command.name), *arguments])
    description = _with_flags_as_code(inspect.cleandoc(command.help or ""))
    blocks = [f"## {command.name}\n", f"`{usage}`\n", f"{description}\n"]
    for heading, options in command.options_by_heading().items():
        if heading == SHARED:
            flags = [each.opts[0] for each in options]
            if set(_READING) <= set(flags):
                flags = [flag for flag in flags if flag not in _READING]
            blocks.append(f"Shared: {', '.join(f'`{flag}`' for flag in flags)}.\n")
        else:
            blocks += (
                [_listed(options)] if heading == OWN else [f"### {heading}\n", _listed(options)]
            )
    return "\n".join(blocks)


def _listed(options: list[click.Option]) -> str:
    context = click.Context(netglass)
    lines = []
    for each in options:
        spelling = ", ".join(each.opts) + ("" if each.is_flag else f" {each.make_metavar(context)}")
        lines.append(f"- `{spelling}`: {_with_flags_as_code(each.help or '')}\n")
    return "".join(lines)


def _with_flags_as_code(text: str) -> str:
    return re.sub(r"`[^`]*`|--[a-z][a-z0-9-]*", lambda found: f"`{found[0].strip('`')}`", text)


def _rules_page() -> str:
    sections = [_RULES]
    for module, rules in groupby(all_rules().values(), key=lambda rule: rule.find.__module__):
        title, _, _ = (sys.modules[module].__doc__ or "").partition(": ")
        sections += [f"## {title}\n", "".join(map(_rule_line, rules))]
    return "\n".join(sections)


def _rule_line(rule: Rule) -> str:
    severity = "" if rule.severity is Severity.ERROR else f" ({rule.severity})"
    return f"- `{rule.code}`{severity}: {rule.summary}\n"


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
