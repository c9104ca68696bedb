"""Finding where a pattern fits a graph."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

from netglass.build.operators import Operators
from netglass.errors import UsageError
from netglass.model.dtypes import DType
from netglass.model.graph import Node
from netglass.model.tensor import Tensor
from netglass.operators.facts import MOST_VALUES, Fact
from netglass.rewrite.graph_editor import GraphEditor
from netglass.rewrite.terms import Term
from netglass.text import quoted, suggestion

COMMUTATIVE = frozenset({"Add", "Mul", "And", "Or", "Xor", "Equal", "BitwiseAnd", "BitwiseOr"})
"""Min and Max are not: runtimes answer a NaN according to its side."""

_TOLERANCES = {DType.FLOAT16: 2**-10, DType.BFLOAT16: 2**-7}
_USUAL_TOLERANCE = 1e-5  # Exporters write √2 with six digits or more.

_Bound: TypeAlias = dict[Term, Any]
"""Each operator's node, and each variable's value: a name, or for a keyword Python's value."""


@dataclass(frozen=True)
class Match:
    """One place where a pattern fits. `match[x]` is what a variable stands for there."""

    graph: GraphEditor
    root: Node
    bound: _Bound

    def __getitem__(self, term: Term) -> Any:
        """A value's name, or for a variable that the pattern has as a keyword, its setting."""
        found = self.bound[term]
        return found.outputs[0] if isinstance(found, Node) else found

    @property
    def op(self) -> Operators:
        """For building the replacement."""
        return self.graph.at(self.root)

    def fact(self, term: Term) -> Fact:
        return self.graph.fact(self[term])

    def constant(self, term: Term) -> Tensor | None:
        return self.graph.constant(self[term])


def possible_roots(graph: GraphEditor, pattern: Term) -> Iterator[Node]:
    """The nodes at which it may end, found from its rarest operator: an Erf, and not each Mul."""
    rarest, *onwards = min(_paths(pattern), key=lambda ops: len(graph.operators.positions(ops[0])))
    nodes, consumers = graph.scope.nodes, graph.scope.consumers
    positions: Iterable[int] = graph.operators.positions(rarest)
    for op in onwards:
        results = (name for position in positions for name in nodes[position].outputs[:1])
        positions = {at for name in results for at in consumers.get(name, ()) if nodes[at].op == op}
    return graph.nodes_at(positions)


@lru_cache(maxsize=256)
def _paths(term: Term) -> list[tuple[str, ...]]:
    """From each operator of a pattern, one row of operators that leads to its last."""
    inner = (each for each in term.inputs if isinstance(each, Term) and not each.variable)
    paths: dict[str, tuple[str, ...]] = {term.op: (term.op,)}
    for path in (path for each in inner for path in _paths(each)):
        paths.setdefault(path[0], (*path, term.op))
    return list(paths.values())


def matches(graph: GraphEditor, pattern: Term, root: Node) -> Iterator[Match]:
    """Each way in which the pattern ends at `root`, and nothing else needs its inner values."""
    for bound in _node_fits(graph, pattern, root, {}):
        nodes = {id(each): each for each in bound.values() if isinstance(each, Node)}
        made = (name for node in nodes.values() for name in node.outputs)
        inner = [name for name in made if name and name != root.outputs[0]]
        consumers = (consumer for name in inner for consumer in graph.consumers(name))
        if not any(map(graph.is_output, inner)) and all(id(each) in nodes for each in consumers):
            yield Match(graph, root, bound)


def _node_fits(graph: GraphEditor, term: Term, node: Node, bound: _Bound) -> Iterator[_Bound]:
    if term in bound:
        if bound[term] is node:
            yield bound
        return
    with_keywords = _keywords_fit(graph, term, node, {**bound, term: node})
    if with_keywords is None:
        return
    count = len(term.inputs)
    inputs = [*node.inputs, *[""] * count][:count]
    yield from _inputs_fit(graph, node, term.inputs, inputs, with_keywords)
    if term.op in COMMUTATIVE and len(set(inputs)) > 1:
        yield from _inputs_fit(graph, node, term.inputs, inputs[::-1], with_keywords)


def _inputs_fit(
    graph: GraphEditor, node: Node, wanted: Sequence[Any], names: Sequence[str], bound: _Bound
) -> Iterator[_Bound]:
    if not wanted:
        yield bound
        return
    for more in _value_fits(graph, node, wanted[0], names[0], bound):
        yield from _inputs_fit(graph, node, wanted[1:], names[1:], more)


def _value_fits(
    graph: GraphEditor, node: Node, wanted: Any, name: str, bound: _Bound
) -> Iterator[_Bound]:
    if wanted is None or not name:
        if wanted is None and not name:
            yield bound
    elif not isinstance(wanted, Term):
        if _holds_numbers(graph, node, name, wanted):
            yield bound
    elif wanted.variable:
        if bound.get(wanted, name) == name:
            yield {**bound, wanted: name}
    elif (producer := graph.producer(name, wanted.op)) and producer.outputs[0] == name:
        yield from _node_fits(graph, wanted, producer, bound)


def _holds_numbers(graph: GraphEditor, node: Node, name: str, wanted: Any) -> bool:
    """A lone number also fits a tensor of one element, if that adds no axes to the result."""
    tensor = graph.constant(name)
    if tensor is None or tensor.size > MOST_VALUES or tensor.dtype is DType.STRING:
        return False
    found = tensor.numpy()
    if isinstance(wanted, int | float) and tensor.size == 1 and tensor.shape:
        shapes = (graph.fact(each).shape or () for each in node.inputs if each not in (name, ""))
        found = found.reshape(()) if any(len(s) >= found.ndim for s in shapes) else found
    return _is_close(found.tolist(), wanted, _TOLERANCES.get(tensor.dtype, _USUAL_TOLERANCE))


def _is_close(found: Any, wanted: Any, tolerance: float = _USUAL_TOLERANCE) -> bool:
    if isinstance(found, list | tuple) and isinstance(wanted, list | tuple):
        pairs = zip(found, wanted, strict=False)
        return len(found) == len(wanted) and all(_is_close(*pair, tolerance) for pair in pairs)
    if isinstance(found, float) and isinstance(wanted, int | float):
        return math.isclose(found, wanted, rel_tol=tolerance)
    if isinstance(wanted, str) and isinstance(found, bytes | int):  # Text, or Cast's `to`.
        return found == (wanted.encode() if isinstance(found, bytes) else DType.of(wanted))
    return bool(found == wanted)


def _keywords_fit(graph: GraphEditor, term: Term, node: Node, bound: _Bound) -> _Bound | None:
    """What the pattern does not mention has to be absent, or at its default."""
    schema = graph.schema(node)
    ports = [port.name for port in schema.inputs] if schema else []
    defaults = {name: each.default for name, each in schema.attributes.items()} if schema else {}
    for slot, name in list(enumerate(node.inputs))[len(term.inputs) :]:
        if name and (slot >= len(ports) or ports[slot] not in term.keywords):
            return None
    for each in node.attributes:
        if each.name not in term.keywords and each.value != defaults.get(each.name):
            return None
    for keyword, wanted in term.keywords.items():
        if schema and keyword not in defaults and keyword not in ports:
            advice = suggestion(keyword, [*defaults, *ports]) or "leave it out of the pattern"
            message = f"{node.op} has no attribute {quoted(keyword)} in opset {graph.opset}"
            raise UsageError(message, help=advice)
        found = graph.setting(node, keyword)
        if found is graph.UNKNOWN_SETTING:
            return None
        if isinstance(wanted, Term):
            if bound.setdefault(wanted, found) != found:
                return None
        elif not _is_close(found, wanted):
            return None
    return bound
