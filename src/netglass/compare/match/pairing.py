"""The bodies of two models side by side, with their inputs, outputs, nodes and values paired."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import TypeVar

from netglass.compare.match.matching import match_nodes
from netglass.compare.match.wiring import Wiring
from netglass.compare.quantized import plain_inputs
from netglass.compare.sides import ModelSides, Side
from netglass.model.graph import Body, Function, Graph, Node, ValueInfo
from netglass.model.types import TensorType
from netglass.operators.variants import family

_Item = TypeVar("_Item")


def pair_by(
    first: Sequence[_Item], second: Sequence[_Item], *keys: Callable[[_Item], Hashable]
) -> dict[int, int]:
    """Positions in `second` by positions in `first`. Each key pairs, in order, what is left."""
    pairs: dict[int, int] = {}
    for key in keys:
        taken = set(pairs.values())
        waiting: dict[Hashable, list[int]] = {}
        for b in reversed(range(len(second))):
            if b not in taken:
                waiting.setdefault(key(second[b]), []).append(b)
        waiting.pop(None, None)
        for a, item in enumerate(first):
            if a not in pairs and (found := waiting.get(key(item))):
                pairs[a] = found.pop()
    return dict(sorted(pairs.items()))


def inputs_of(body: Body) -> list[ValueInfo]:
    return body.required_inputs if isinstance(body, Graph) else list(map(ValueInfo, body.inputs))


def outputs_of(body: Body) -> list[ValueInfo]:
    return body.outputs if isinstance(body, Graph) else list(map(ValueInfo, body.outputs))


def pair_ports(first: list[ValueInfo], second: list[ValueInfo], *, by_name: bool) -> dict[int, int]:
    """Callers of a model name its inputs and outputs; those of other bodies go by position."""
    if not by_name and len(first) == len(second):
        return {at: at for at in range(len(first))}
    return pair_by(
        list(enumerate(first)),
        list(enumerate(second)),
        lambda port: port[1].name,
        lambda port: (port[0], port[1].type),
        lambda port: port[1].type,
        lambda port: (port[0], _is_float(port[1])) if len(first) == len(second) else None,
    )


def _is_float(value: ValueInfo) -> bool:
    """ESP-DL's integers with an exponent stand for floats."""
    is_float = isinstance(value.type, TensorType) and value.type.dtype.kind == "float"
    return is_float or bool(value.exponents)


def aligned_inputs(before: Node, after: Node) -> Iterator[tuple[str, str]]:
    """For each slot of two nodes, what either reads there."""
    if before.op_type == after.op_type:
        return zip_longest(before.inputs, after.inputs, fillvalue="")
    return zip_longest(plain_inputs(before), plain_inputs(after), fillvalue="")


class BodyPair:
    """Each mapping leads from `before` to `after`."""

    def __init__(self, before: Side, after: Side, outer: BodyPair | None = None) -> None:
        self.before, self.after, self.outer = before, after, outer
        self.is_main = before.scope.is_main
        first, second = inputs_of(before.body), inputs_of(after.body)
        self.inputs = pair_ports(first, second, by_name=self.is_main)
        self.outputs = pair_ports(
            outputs_of(before.body), outputs_of(after.body), by_name=self.is_main
        )
        self.values = {first[a].name: second[b].name for a, b in self.inputs.items()}
        """The names of inputs and of results, but not of initializers."""
        self.nodes = match_nodes(
            Wiring(before, lambda name: self.counterpart(name) or (name,), self.outputs),
            Wiring(after, str, {b: b for b in self.outputs.values()}),
        )
        self.origins = {b: a for a, b in self.nodes.items()}
        """The one mapping that leads back."""
        self.subgraphs: dict[tuple[int, str], BodyPair] = {}
        """By the position of their node in `after`, and its attribute."""
        for a, b in self.nodes.items():
            for old, new in zip(before.nodes[a].outputs, after.nodes[b].outputs, strict=False):
                if old and new:
                    self.values.setdefault(old, new)
        for b, inner in after.subgraphs.items():
            for key, side in before.subgraphs.get(self.origins.get(b, -1), {}).items():
                if key in inner:
                    self.subgraphs[b, key] = BodyPair(side, inner[key], self)

    def counterpart(self, name: str) -> str | None:
        """What `after` calls a value. A name that nothing defines stands for itself."""
        if name in self.values or self.before.scope.defines(name):
            return self.values.get(name)
        return self.outer.counterpart(name) if self.outer else name

    def is_from_removed_node(self, name: str) -> bool:
        if self.outer and not self.before.scope.defines(name):
            return self.outer.is_from_removed_node(name)
        position = self.before.scope.producer.get(name)
        return position is not None and position not in self.nodes

    def is_from_added_node(self, name: str) -> bool:
        if self.outer and not self.after.scope.defines(name):
            return self.outer.is_from_added_node(name)
        position = self.after.scope.producer.get(name)
        return position is not None and position not in self.origins

    def removed(self) -> list[int]:
        return [a for a in range(len(self.before.nodes)) if a not in self.nodes]

    def added(self) -> list[int]:
        return [b for b in range(len(self.after.nodes)) if b not in self.origins]

    def read_together(self) -> Iterator[tuple[str, str]]:
        """The values that a matched node reads at one slot, and those that one output gives."""
        for a, b in self.nodes.items():
            before, after = self.before.nodes[a], self.after.nodes[b]
            is_alike = family(before.op_type) == family(after.op_type)
            for old, new in aligned_inputs(before, after):
                if old and new and (is_alike or self._may_correspond(old, new)):
                    yield old, new
        first, second = outputs_of(self.before.body), outputs_of(self.after.body)
        for a, b in self.outputs.items():
            yield first[a].name, second[b].name

    def _may_correspond(self, old: str, new: str) -> bool:
        """A slot means something else to an unlike operator, such as Slice's and Split's second."""
        first, second = self.before.weight(old), self.after.weight(new)
        return not (first and second) or first.sample == second.sample

    def with_nested(self) -> Iterator[BodyPair]:
        yield self
        for inner in self.subgraphs.values():
            yield from inner.with_nested()


class ModelPair:
    def __init__(self, before: ModelSides, after: ModelSides) -> None:
        self.before, self.after = before, after
        self.main = BodyPair(before.main, after.main)
        positions = pair_by(before.functions, after.functions, _function_key, Side.digest)
        self.functions = [
            BodyPair(before.functions[a], after.functions[b]) for a, b in positions.items()
        ]

    def bodies(self) -> Iterable[BodyPair]:
        return [pair for root in (self.main, *self.functions) for pair in root.with_nested()]


def _function_key(side: Side) -> Hashable:
    assert isinstance(side.body, Function)
    return side.body.key
