"""Tokens of protobuf text and of the textual syntax, and errors that give line and column."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import TypeVar

from netglass.errors import NetglassError, TextSyntaxError
from netglass.text import printable, quoted

_Item = TypeVar("_Item")

WORD, STRING, END = "word", "string", "end"

_SPACE = r"(?:\s++|\#[^\n]*+)*+"
_TOKEN = re.compile(
    _SPACE
    + r"""(?:
        (?P<word>[A-Za-z_]\w*+)
      | (?P<number>-?(?:0[xX][0-9a-fA-F]++|(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?[fF]?)
                  |-[A-Za-z]++)
      | (?P<string>"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+')
      | (?P<mark>=>|\.\.\.|.)
      | (?P<end>)
    )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_CONTEXT_CHARACTERS = 40


def syntax_error(text: str, position: int, message: str, help: str = "") -> TextSyntaxError:
    line_start = text.rfind("\n", 0, position) + 1
    before = printable(text[max(line_start, position - _CONTEXT_CHARACTERS) : position])
    after = text[position : position + _CONTEXT_CHARACTERS].partition("\n")[0]
    error = TextSyntaxError(
        message, detail=f"{before}{printable(after)}\n{' ' * len(before)}^", help=help
    )
    error.line, error.column = text.count("\n", 0, position) + 1, position - line_start + 1
    error.where = f"line {error.line}, column {error.column}"
    return error


class Scanner:
    """Stands at one token: its `kind`, its text and its `start`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.jump(0)

    def jump(self, position: int) -> None:
        match = _TOKEN.match(self.text, position)
        assert match is not None
        self.kind = kind = match.lastgroup or END
        self.start, self.stop = match.span(kind)
        self.token = match[kind]

    def take(self) -> str:
        token = self.token
        self.jump(self.stop)
        return token

    def peek(self) -> str:
        """The token after this one."""
        match = _TOKEN.match(self.text, self.stop)
        return match[match.lastgroup or END] if match else ""

    def accept(self, token: str) -> bool:
        if self.token != token:
            return False
        self.jump(self.stop)
        return True

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.expected(quoted(token))

    def until(self, closing: str) -> Iterator[None]:
        """Yields at each item of a list with commas, and takes the mark that closes it."""
        while not self.accept(closing):
            yield
            if not self.accept(",") and self.token != closing:
                raise self.expected(f"',' or {quoted(closing)}")

    def listed(self, opening: str, item: Callable[[], _Item], closing: str) -> list[_Item]:
        self.expect(opening)
        return [item() for _ in self.until(closing)]

    def convert(self, what: str, parse: Callable[[str], _Item]) -> _Item:
        """Take the token as `parse` reads it."""
        try:
            value = parse(self.token)
        except NetglassError as error:
            raise self.error(error.message) from None
        except (ValueError, KeyError):
            raise self.expected(what) from None
        self.jump(self.stop)
        return value

    def expected(self, what: str) -> TextSyntaxError:
        if self.kind == END:
            advice = "the file may be cut short, or a bracket may be missing"
            return self.error(f"expected {what}, but the text ends", advice)
        if self.token in ("'", '"'):
            return self.error("this string never ends", "close it, or escape the quote inside it")
        return self.error(f"expected {what}, found {quoted(self.token[:_CONTEXT_CHARACTERS])}")

    def error(self, message: str, help: str = "") -> TextSyntaxError:
        return syntax_error(self.text, self.start, message, help)
