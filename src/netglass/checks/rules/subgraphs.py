"""Subgraphs: the branches and bodies of If, Loop, Scan and SequenceMap fit their nodes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from netglass.checks.findings import Severity
from netglass.checks.registry import Problem, rule
from netglass.checks.scope import Scope
from netglass.checks.uses import declared_name, type_name
from netglass.model.graph import Graph, Node, canonical_domain
from netglass.model.index import output_names
from netglass.model.walk import subgraphs
from netglass.text import plural, quoted


class _Held(NamedTuple):
    """A subgraph of a control-flow node."""

    outer: Scope
    node: Node
    attribute: str
    graph: Graph

    @property
    def title(self) -> str:
        return f"the {self.attribute} of {self.node.op_type}"


def _held(scope: Scope) -> _Held | None:
    if scope.parent is None or not isinstance(scope.body, Graph):
        return None
    node = scope.parent.body.nodes[scope.holder]
    if canonical_domain(node.domain) or node.op_type not in ("If", "Loop", "Scan", "SequenceMap"):
        return None
    name = next(each.name for _, each, graph in subgraphs(node) if graph is scope.body)
    return _Held(scope.parent, node, name, scope.body)


def _fed(held: _Held) -> list[str]:
    """The node's inputs that become the subgraph's."""
    if held.node.op_type == "Loop":
        return [*held.node.inputs, "", ""][: max(len(held.node.inputs), 2)]
    has_lengths = held.node.op_type == "Scan" and held.outer.opsets.get("", 0) < 9
    return [] if held.node.op_type == "If" else held.node.inputs[has_lengths:]


@rule("subgraph-interface", Severity.ERROR)
def subgraph_interface(scope: Scope) -> Iterator[Problem]:
    """A branch or body has another number of inputs or outputs than its node needs."""
    if (held := _held(scope)) is None:
        return
    graph, is_loop = held.graph, held.node.op_type == "Loop"
    fed = len(_fed(held))
    for side, found, needed in (
        ("input", fed if len(graph.inputs) == fed else len(graph.required_inputs), fed),
        ("output", len(graph.outputs), len(held.node.outputs) + is_loop),
    ):
        if found != needed and graph.outputs:
            first = "the turn and the condition" if side == "input" else "the condition"
            yield Problem(
                held.outer.at_node(scope.holder, attribute=held.attribute),
                f"{held.title} has {plural(found, side)}, and the node needs {needed}",
                f"a body's {side}s start with {first}" if is_loop else "make the numbers agree",
            )


@rule("subgraph-types", Severity.ERROR, is_symptom=True)
def subgraph_types(scope: Scope) -> Iterator[Problem]:
    """Two branches give different types, or a body takes or gives back another than it is given."""
    if (held := _held(scope)) is None:
        return
    for what, found, source, needed in _pairs(scope, held):
        if found and needed and found != needed:
            yield Problem(
                held.outer.at_node(scope.holder, attribute=held.attribute),
                f"{what} of {held.title} is {found}, and {source} is {needed}",
                "give both one type, with a Cast if need be",
                types=frozenset((found, needed)),
            )


def _pairs(scope: Scope, held: _Held) -> Iterator[tuple[str, str, str, str]]:
    """Values that must have one type: what each of the two is called, and its type."""
    outer, node, _, graph = held
    given = [(f"output {quoted(v.name)}", type_name(scope.fact(v.name))) for v in graph.outputs]
    if held.attribute == "else_branch":
        for other in outer.nested[scope.holder]:
            if other.body is node.get("then_branch") and isinstance(other.body, Graph):
                for ours, theirs in zip(given, other.body.outputs, strict=False):
                    yield *ours, "that of the then_branch", type_name(other.fact(theirs.name))
    if node.op_type not in ("Loop", "Scan"):
        return
    fed = [(f"the node's input {quoted(name)}", type_name(outer.fact(name))) for name in _fed(held)]
    for value, source in zip(graph.inputs, fed, strict=False):
        yield f"input {quoted(value.name)}", declared_name(value.type), *source
    if node.op_type == "Loop":
        carried = [("a condition", "bool"), *fed[2:]]
    else:
        scanned = node.get("num_scan_inputs")
        carried = fed[:-scanned] if isinstance(scanned, int) else []
    for ours, source in zip(given, carried, strict=False):
        if "optional" not in ours[1] + source[1]:  # A body may fill or unwrap an optional.
            yield *ours, *source


@rule("subgraph-shapes", Severity.ERROR, is_symptom=True)
def subgraph_shapes(scope: Scope) -> Iterator[Problem]:
    """The body of a Scan or SequenceMap declares an input with another shape than it is given."""
    held = _held(scope)
    if held is None or held.node.op_type not in ("Scan", "SequenceMap") or not scope.is_reached:
        return
    for value in held.graph.inputs:
        if (fact := scope.fact(value.name)).contradicts(getattr(value.type, "shape", None)):
            yield Problem(
                held.outer.at_node(scope.holder, attribute=held.attribute),
                f"{held.title} takes {quoted(value.name)} as {value.type}, and is given {fact}",
                "correct the declaration, or remove its shape",
            )


@rule("outer-value-as-output", Severity.ERROR)
def outer_value_as_output(scope: Scope) -> Iterator[Problem]:
    """A subgraph gives a value of an outer graph as its output, without a node in between."""
    for position, name in enumerate(output_names(scope.body)) if scope.parent else ():
        if not scope.index.defines(name) and scope.defines(name):
            message = f"the output {quoted(name)} is a value of an outer graph"
            fix = "pass it through an Identity node in the subgraph"
            yield Problem(scope.at(f"output[{position}]", name), message, fix)
