"""Subgraphs: the branches and bodies of If, Loop, Scan and SequenceMap fit their nodes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from netglass.checks.findings import Severity
from netglass.checks.locations import Location, at_body, at_node
from netglass.checks.registry import Problem, rule, scope_rule
from netglass.checks.subject import Subject
from netglass.checks.uses import type_name
from netglass.graph.scope import Holder, Scope
from netglass.model.dtypes import DType
from netglass.model.graph import Graph
from netglass.operators.facts import OPTIONAL, Fact, from_type
from netglass.text import plural, quoted


def _control_flow(scope: Scope) -> Holder | None:
    holder = scope.holder
    return holder if holder and holder.node.op in ("If", "Loop", "Scan", "SequenceMap") else None


def _title(holder: Holder) -> str:
    return f"the {holder.label} of {holder.node.op_type}"


def _location(holder: Holder) -> Location:
    return at_node(holder.scope, holder.position, attribute=holder.attribute.name)


def _fed(holder: Holder) -> list[str]:
    """The node's inputs that become the subgraph's."""
    node = holder.node
    if node.op_type == "Loop":
        return [*node.inputs, "", ""][: max(len(node.inputs), 2)]
    has_lengths = node.op_type == "Scan" and holder.scope.opsets.get("", 0) < 9
    return [] if node.op_type == "If" else node.inputs[has_lengths:]


@rule("subgraph-interface", Severity.ERROR)
def subgraph_interface(scope: Scope) -> Iterator[Problem]:
    """A branch or body has another number of inputs or outputs than its node needs."""
    if (holder := _control_flow(scope)) is None or not isinstance(graph := scope.body, Graph):
        return
    is_loop = holder.node.op_type == "Loop"
    fed = len(_fed(holder))
    for side, found, needed in (
        ("input", fed if len(graph.inputs) == fed else len(graph.required_inputs), fed),
        ("output", len(graph.outputs), len(holder.node.outputs) + is_loop),
    ):
        if found != needed and graph.outputs:
            first = "the turn and the condition" if side == "input" else "the condition"
            yield Problem(
                _location(holder),
                f"{_title(holder)} has {plural(found, side)}, and the node needs {needed}",
                f"a body's {side}s start with {first}" if is_loop else "make the numbers agree",
            )


@rule("loop-input-undeclared", Severity.ERROR)
def loop_input_undeclared(scope: Scope) -> Iterator[Problem]:
    """The body of a Loop declares no shape for its turn or condition, and onnxruntime needs one."""
    holder = _control_flow(scope)
    if holder and holder.node.op == "Loop" and isinstance(graph := scope.body, Graph):
        for position, value in enumerate(graph.inputs[:2]):
            if getattr(value.type, "shape", None) is None:
                message = f"input {quoted(value.name)} of {_title(holder)} has no declared shape"
                fix = f"declare it as a scalar, {('int64', 'bool')[position]}[]"
                yield Problem(at_body(scope, "input", position, value=value.name), message, fix)


@scope_rule("subgraph-types", Severity.ERROR, is_symptom=True)
def subgraph_types(scope: Scope, subject: Subject) -> Iterator[Problem]:
    """Two branches give different types, or a body takes or gives back another than it is given."""
    if (holder := _control_flow(scope)) is None:
        return
    for ours, source in _pairs(scope, subject, holder):
        found, needed = type_name(ours.fact), type_name(source.fact)
        if found and needed and found != needed:
            yield Problem(
                _location(holder),
                f"{ours.title} of {_title(holder)} is {found}, and {source.title} is {needed}",
                "give both one type, with a Cast if need be",
                types=frozenset((found, needed)),
            )


class _Titled(NamedTuple):
    title: str
    fact: Fact


def _pairs(scope: Scope, subject: Subject, holder: Holder) -> Iterator[tuple[_Titled, _Titled]]:
    """Values that must have one type."""
    outer, node = holder.scope, holder.node
    given = [_Titled(f"output {quoted(name)}", subject.fact(scope, name)) for name in scope.outputs]
    for other in outer.children[holder.position] if holder.label == "else_branch" else ():
        if other.body is node.get("then_branch"):
            for ours, theirs in zip(given, other.outputs, strict=False):
                yield ours, _Titled("that of the then_branch", subject.fact(other, theirs))
    if node.op_type not in ("Loop", "Scan") or not isinstance(graph := scope.body, Graph):
        return
    fed = [_Titled(f"the node's input {quoted(n)}", subject.fact(outer, n)) for n in _fed(holder)]
    for value, source in zip(graph.inputs, fed, strict=False):
        declared = from_type(value.type, lambda dim, axis: 0)
        yield _Titled(f"input {quoted(value.name)}", declared), source
    if node.op_type == "Loop":
        carried = [_Titled("a condition", Fact(DType.BOOL)), *fed[2:]]
    else:
        scanned = node.get("num_scan_inputs")
        carried = fed[:-scanned] if isinstance(scanned, int) else []
    for ours, source in zip(given, carried, strict=False):
        if OPTIONAL not in (ours.fact.kind, source.fact.kind):  # A body may fill or unwrap one.
            yield ours, source


@scope_rule("subgraph-shapes", Severity.ERROR, is_symptom=True)
def subgraph_shapes(scope: Scope, subject: Subject) -> Iterator[Problem]:
    """The body of a Scan or SequenceMap declares an input with another shape than it is given."""
    holder = _control_flow(scope)
    if (
        holder is None
        or holder.node.op_type not in ("Scan", "SequenceMap")
        or not subject.is_reached(scope)
    ):
        return
    for value in scope.body.inputs if isinstance(scope.body, Graph) else ():
        if (fact := subject.fact(scope, value.name)).contradicts(
            getattr(value.type, "shape", None)
        ):
            yield Problem(
                _location(holder),
                f"{_title(holder)} takes {quoted(value.name)} as {value.type}, and is given {fact}",
                "correct the declaration, or remove its shape",
            )


@rule("outer-value-as-output", Severity.ERROR)
def outer_value_as_output(scope: Scope) -> Iterator[Problem]:
    """A subgraph gives a value of an outer graph as its output, without a node in between."""
    for position, name in enumerate(scope.outputs) if scope.parent else ():
        if not scope.defines(name) and scope.definer(name):
            message = f"the output {quoted(name)} is a value of an outer graph"
            fix = "pass it through an Identity node in the subgraph"
            yield Problem(at_body(scope, "output", position, value=name), message, fix)
