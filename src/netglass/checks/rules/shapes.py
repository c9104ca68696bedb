"""Shapes: each node can run on its inputs."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.analysis.infer.engine import Frame
from netglass.checks.branches import Branches
from netglass.checks.findings import Severity
from netglass.checks.locations import at_field, at_node, node_label
from netglass.checks.registry import Problem, model_rule
from netglass.checks.subject import Subject, When
from netglass.graph.scope import Scope
from netglass.operators.call import KernelLimitError, ShapeConflictError, ToleratedError
from netglass.operators.facts import UNKNOWN
from netglass.text import listing, quoted


def objections(scope: Scope, subject: Subject) -> Iterator[tuple[Frame, int, ShapeConflictError]]:
    for frame in subject.frames[scope] if subject.is_reached(scope) else ():
        for position, objection in sorted(frame.objections.items()):
            yield frame, position, objection


@model_rule("shape-mismatch", Severity.ERROR, When.ALWAYS, is_symptom=True)
def shape_mismatch(subject: Subject) -> Iterator[Problem]:
    """A node can't run on the shapes, or the constant values, of its inputs.

    Only a warning in a branch or loop that the caller can avoid, unless the model won't load.
    Also only a warning where it breaks the specification and onnxruntime runs it all the same.
    """
    yield from _failures(subject, ShapeConflictError, "{op} can't run")
    for scope in subject.scopes:
        for frame, position, objection in objections(scope, subject):
            if isinstance(objection, ToleratedError):
                op = scope.nodes[position].op
                message = f"{op} breaks the specification, though onnxruntime runs it: {objection}"
                fix = _origins(scope, frame, position)
                yield Problem(at_node(scope, position), message, fix, Severity.WARNING, kind=op)


@model_rule("kernel-limit", Severity.ERROR, When.RUNTIME, is_symptom=True)
def kernel_limit(subject: Subject) -> Iterator[Problem]:
    """The node is valid and has a kernel, but that does not implement what the node asks for."""
    return _failures(subject, KernelLimitError, "onnxruntime's CPU kernel can't run this {op}")


def _failures(subject: Subject, kind: type[ShapeConflictError], title: str) -> Iterator[Problem]:
    branches = Branches(subject.analysis)
    for scope in subject.scopes:
        for frame in subject.frames[scope]:
            for position, objection in sorted(frame.objections.items()):
                if type(objection) is not kind:
                    continue
                is_fatal = branches.is_unavoidable(frame) or branches.stops_loading(scope, position)
                if is_fatal or subject.is_reached(scope):
                    op, when = scope.nodes[position].op, "" if is_fatal else " if it is reached"
                    yield Problem(
                        at_node(scope, position),
                        f"{title.format(op=op)}{when}: {objection}",
                        _origins(scope, frame, position),
                        None if is_fatal else Severity.WARNING,
                        kind=op,
                    )


def _origins(scope: Scope, frame: Frame, position: int) -> str:
    """Where the inputs come from, since the fault is in one of them or in the node."""
    facts = []
    for name in filter(None, dict.fromkeys(scope.nodes[position].inputs)):
        if (fact := frame.fact(name)) != UNKNOWN:
            maker = scope.producer.get(name)
            source = "" if maker is None else f" from {node_label(scope, maker)}"
            facts.append(f"{quoted(name)} is {fact}{source}")
    return (
        f"correct the node or an input: {listing(facts, most=3)}" if facts else "correct the node"
    )


@model_rule("not-inferred", Severity.WARNING, When.ALWAYS)
def not_inferred(subject: Subject) -> Iterator[Problem]:
    """The model passes one of netglass's limits, so its types and shapes were not checked."""
    if subject.why_not_inferred:
        message = f"types and shapes were not checked: {subject.why_not_inferred}"
        yield Problem(at_field("graph"), message, "a runtime must expand it too; make it smaller")
