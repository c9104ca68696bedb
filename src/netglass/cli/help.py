"""Commands whose help lists their options under headings."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click

from netglass.cli.output import show

Decorated = TypeVar("Decorated", bound=Callable[..., Any])

OWN = "Options"
SHARED = "Shared options"
"""Each of these means the same in every command that has it."""


class Option(click.Option):
    def __init__(self, *arguments: Any, heading: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.heading = heading


class Command(click.Command):
    def options_by_heading(self) -> dict[str, list[click.Option]]:
        """The command's own come first, and the shared ones last."""
        groups: dict[str, list[click.Option]] = {OWN: []}
        for each in self.params:
            if isinstance(each, click.Option):
                groups.setdefault(getattr(each, "heading", OWN), []).append(each)
        groups[SHARED] = groups.pop(SHARED, [])
        return {heading: options for heading, options in groups.items() if options}

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, options in self.options_by_heading().items():
            with formatter.section(heading):
                formatter.write_dl([row for each in options if (row := each.get_help_record(ctx))])


def lookup_option(
    flag: str, lines: Callable[[Any], Iterable[str]], **settings: Any
) -> Callable[[Decorated], Decorated]:
    """An option that, like `--help`, prints a part of the manual in place of any other work."""

    def answer(context: click.Context, parameter: click.Parameter, value: Any) -> None:
        if value and not context.resilient_parsing:
            show(lines(value))
            context.exit()

    return click.option(flag, is_eager=True, expose_value=False, callback=answer, **settings)
