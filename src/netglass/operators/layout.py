"""The shapes of an operator's inputs, written as its documentation would write them.

    Layout(x="batch heads*size", bias="size | 1", where="size % 2 == 0")

Each word is one axis. A name stands for the node's integer attribute of that name, or else for the
size that it first meets. `|` parts other shapes that will do, and `?` other sizes, as in `batch?1`.
`_` is any size, `...` any number of axes, and `*rest` a run of axes that is the same wherever it
occurs. No word at all is a scalar. `where` has conditions on the names, with `;` between them.
"""

from __future__ import annotations

from contextlib import suppress
from functools import cache
from itertools import product
from types import CodeType
from typing import Any

from netglass.operators.call import Call, Demand, NotKnownError, Result, Rule, ShapeConflictError
from netglass.operators.demands import match
from netglass.operators.facts import Shape, show_shape
from netglass.operators.sizes import Size, ceil_divide, larger
from netglass.text import listing

_FUNCTIONS = {"__builtins__": {}, "ceil": ceil_divide, "max": larger}


@cache
def _compiled(expression: str) -> CodeType:
    return compile(expression, "<layout>", "eval")


@cache
def _choices(pattern: str) -> list[list[str]]:
    axes = ([word.split("?") for word in choice.split()] for choice in pattern.split("|"))
    return [list(words) for choice in axes for words in product(*choice)]


class Bindings(dict[str, Any]):
    """The size, or run of sizes, that each name has at one node."""

    def __init__(self, call: Call) -> None:
        self.call = call

    def unbound(self, expression: str) -> list[str]:
        names = [name for name in _compiled(expression).co_names if name not in _FUNCTIONS]
        attributes = self.call.schema.attributes if self.call.schema else {}
        for name in names:
            # An attribute of 0 or -1 stands for a size that is left to the inputs.
            if name in attributes and (value := self.call.integer(name, 0)) > 0:
                self.setdefault(name, value)
        return [name for name in names if name not in self]

    def value(self, expression: str, **assumed: int) -> Any:
        """None if a name in it has no size, or if it divides by zero."""
        if set(self.unbound(expression)) <= assumed.keys():
            with suppress(ZeroDivisionError):
                return eval(_compiled(expression), _FUNCTIONS, self | assumed)
        return None

    def size(self, expression: str) -> Size:
        value: Size | None = self.value(expression)
        return self.call.fresh() if value is None else value

    def shape(self, words: str) -> Shape:
        sizes: list[Size] = []
        for word in words.split():
            if word.startswith("*") and word not in self:
                raise NotKnownError
            sizes += self[word] if word.startswith("*") else [self.size(word)]
        return tuple(sizes)

    def copied(self, call: Call) -> Bindings:
        copy = Bindings(call)
        copy.update(self)
        return copy

    def describe(self, words: list[str]) -> str:
        """As `[batch=2,3*hidden=24]`."""

        def shown(word: str) -> str:
            if word.startswith("*") and word in self:
                return show_shape(self[word])[1:-1]
            if word.startswith("*") or word in ("...", "_"):
                return "any" if word == "_" else "..."
            value = self.value(word)
            return word if value is None or str(value) == word else f"{word}={value}"

        return f"[{','.join(filter(None, map(shown, words)))}]" if words else "a scalar"

    def fit(self, port: str, shape: Shape, choices: list[list[str]]) -> None:
        before = self.copied(self.call)

        def reason() -> str:
            wanted = listing([before.describe(each) for each in choices], most=9, last="or")
            return f"{self.call.named(port)} must be {wanted}"

        fitting = []
        for words in choices:
            trial = self.copied(self.call.with_inputs(self.call.inputs))
            trial.call.pins = []
            with suppress(ShapeConflictError):
                for word, size in trial._pairs(words, shape):
                    trial._bind(word, size, reason)
                fitting.append(trial)
        if not fitting:
            raise ShapeConflictError(reason())
        first, *others = fitting
        self.update({n: s for n, s in first.items() if all(o.get(n) == s for o in others)})
        if not others:
            self.call.pins += first.call.pins

    def _pairs(self, words: list[str], shape: Shape) -> list[tuple[str | Size, Size]]:
        """What each axis must be."""
        wanted: list[Any] = list(words)
        for at, word in enumerate(words):
            if (word == "..." or word.startswith("*")) and len(shape) >= len(words) - 1:
                run = shape[at : at + len(shape) - len(words) + 1]
                wanted[at : at + 1] = run if word == "..." else self.setdefault(word, run)
                break
        if len(wanted) != len(shape):
            raise ShapeConflictError
        return list(zip(wanted, shape, strict=True))

    def _bind(self, word: str | Size, size: Size, reason: Any) -> None:
        if not isinstance(word, str):
            match(self.call, size, word, reason)
        elif word == "_":
            pass
        elif not (names := self.unbound(word)):
            if (value := self.value(word)) is not None:
                simpler = match(self.call, value, size, reason)
                self.update({word: simpler} if word in self else {})
        elif names == [word]:
            self[word] = size
        elif len(names) == 1:
            self._solve(word, names[0], size)

    def _solve(self, word: str, name: str, size: Size) -> None:
        """For a name that is multiplied and added to."""
        offset, at_one = self.value(word, **{name: 0}), self.value(word, **{name: 1})
        if offset is None or at_one is None or at_one == offset:
            return
        step, rest = at_one - offset, size - offset
        if isinstance(step, int) and isinstance(rest, int) and (rest % step or rest // step < 0):
            raise ShapeConflictError
        self[name] = rest // step


class Layout:
    """A demand, by the names of inputs. Those that are absent or of unknown shape are skipped."""

    def __init__(self, where: str = "", **inputs: str) -> None:
        self._inputs = inputs
        self._conditions = where

    def __call__(self, call: Call, **known: Size) -> Bindings:
        found = Bindings(call)
        found.update(known)
        for port, pattern in self._inputs.items():
            if (shape := call.input(port).shape) is not None:
                found.fit(port, shape, _choices(pattern))
        for condition in filter(None, map(str.strip, self._conditions.split(";"))):
            names = [name for name in _compiled(condition).co_names if name not in _FUNCTIONS]
            is_numeric = not found.unbound(condition) and all(type(found[n]) is int for n in names)
            if is_numeric and found.value(condition) is False:
                given = listing([f"{name} is {found[name]}" for name in names])
                raise ShapeConflictError(f"it needs {condition}, and {given}")
        return found

    def giving(self, *outputs: str) -> Rule:
        """The shape rule of outputs that are written in the same words."""

        def rule(call: Call) -> list[Result]:
            found = self(call)
            return [found.shape(words) for words in outputs[: len(call.node.outputs)]]

        return rule


def each(ports: str, pattern: str) -> Demand:
    return Layout(**dict.fromkeys(ports.split(), pattern))


def scalars(ports: str) -> Demand:
    """Inputs that are a scalar or a list of one."""
    return each(ports, "| 1")
