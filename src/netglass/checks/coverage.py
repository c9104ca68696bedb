"""How much of a model a check could not follow."""

from __future__ import annotations

from functools import partial

from netglass.analysis.infer.engine import Frame
from netglass.checks.subject import Subject
from netglass.operators.facts import OTHER, TENSOR, Fact, are_too_many_indices
from netglass.text import plural


def gaps(subject: Subject) -> list[str]:
    """What was not checked, for the verdict's last line."""
    return [
        gap for find in (_unfollowed, _unread_indices, _large_forests) if (gap := find(subject))
    ]


def _unread_indices(subject: Subject) -> str:
    frames = (frame for frames in subject.frames.values() for frame in frames)
    nodes = {
        id(node)
        for frame in frames
        if any(map(are_too_many_indices, frame.distinct_facts))
        for node in frame.scope.nodes
        if node.op_type.startswith(("Gather", "Scatter"))
        for indices in node.inputs[1:2]
        if frame.scope.constant(indices) and are_too_many_indices(frame.fact(indices))
    }
    return (
        f"did not read the long lists of indices at {plural(len(nodes), 'node')}" if nodes else ""
    )


def _large_forests(subject: Subject) -> str:
    scopes = (scope for scope in subject.scopes if "ai.onnx.ml" in scope.opsets)
    if not (nodes := [node for scope in scopes for node in scope.nodes]):
        return ""
    from netglass.operators.families.predictors import is_large_forest

    count = sum(map(is_large_forest, nodes))
    return f"did not follow the links in {plural(count, 'large forest')}" if count else ""


def _unfollowed(subject: Subject) -> str:
    """Empty if the sizes at every node follow from the inputs'."""
    count = 0
    for scope, frames in subject.frames.items():
        if subject.why_not_inferred and not frames:
            count += len(scope.nodes)
        elif subject.is_reached(scope):
            count += len({position for frame in frames for position in _blind_spots(frame)})
    return f"could not follow the shapes at {plural(count, 'node')}" if count else ""


def _blind_spots(frame: Frame) -> set[int]:
    """The nodes of unknown operators, and those that read a value of unknown size."""
    scope, is_vague = frame.scope, partial(_is_vague, fresh=frame.engine.fresh_names)
    captured = scope.captures if scope.parent else []
    blind = frame.values_where(is_vague) + [x for x in captured if is_vague(frame.fact(x))]
    return frame.unknown_operators.union(*(scope.consumers.get(name, ()) for name in blind))


def _is_vague(fact: Fact, fresh: set[str]) -> bool:
    if fact.kind == TENSOR:
        return fact.shape is None or not fresh.isdisjoint(fact.symbols)
    return fact.kind != OTHER and (fact.element is None or _is_vague(fact.element, fresh))
