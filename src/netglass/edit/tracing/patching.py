"""Carrying out a plan: changing constants where that is enough, and adding nodes where not."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import groupby
from typing import Any

from netglass.edit.tracing.plan import Measure, NewSizes, NodePatch, Repetition, Substitute, Witness
from netglass.graph.scope import Scope
from netglass.model.attribute_values import make_attribute
from netglass.model.dtypes import DType
from netglass.model.tensor import Tensor
from netglass.rewrite.editor import Editor


class Patcher:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._graph = editor.main
        self._builder = editor.main.builder()
        self._shared: dict[tuple[object, ...], str] = {}
        """What was added to a graph and can be read again."""

    def run(self, patches: list[NodePatch]) -> None:
        rewired: dict[tuple[Scope, int, int], str] = {}
        nodes = {patch[:2]: patch.scope.nodes[patch.position] for patch in patches}
        for patch in self._without_constants_changed_in_place(patches):
            self._graph = graph = self._editor.graph(patch.scope)
            node, change = nodes[patch[:2]], patch.change
            self._builder, port = graph.builder(node), (*patch[:2], getattr(change, "slot", 0))
            if isinstance(change, Substitute):
                other = replace(node, op_type=change.op_type, attributes=list(change.attributes))
                nodes[patch[:2]] = graph.substitute(node, other)
            elif isinstance(change, Repetition):
                name = rewired.get(port, node.inputs[change.slot])  # It may be so on two axes.
                rewired[port] = self._repeated(name, change)
            elif change.attribute:
                numbers = _with_numbers(node.get(change.attribute), change)
                new = make_attribute(change.attribute, numbers)
                graph.set_attributes(
                    node, [new if a.name == new.name else a for a in node.attributes]
                )
            else:
                rewired[port] = self._rewritten(patch, change)
        # Last, since it erases what nothing reads any more, and a later patch might.
        for (scope, position, slot), name in rewired.items():
            self._editor.graph(scope).set_input(nodes[scope, position], slot, name)

    def _without_constants_changed_in_place(self, patches: list[NodePatch]) -> list[NodePatch]:
        """A constant changes in place if all that read it want the same of it."""
        scopes = list(self._editor.tree.walk())
        reads = Counter(name for scope in scopes for node in scope.nodes for name in node.inputs)
        reads.update(name for scope in scopes for name in scope.outputs)
        wishes = list(map(_new_constant, patches))
        votes = Counter((name, id(old), new) for name, old, new in filter(None, wishes))
        remaining = []
        for patch, wish in zip(patches, wishes, strict=True):
            is_held = wish and wish[1] is patch.scope.stored(wish[0])
            if wish and is_held and votes[wish[0], id(wish[1]), wish[2]] == reads[wish[0]]:
                wish[1].set_values(wish[2] if wish[1].shape else wish[2][0], dtype=wish[1].dtype)
            else:
                remaining.append(patch)
        return remaining

    def _repeated(self, name: str, change: Repetition) -> str:
        if change.period is not None:
            name = self._node(
                "Gather", name, self._constant(range(change.period)), axis=change.axis
            )
        return self._node(
            "Tile", name, self._listed([1] * change.rank, {change.axis: change.times})
        )

    def _rewritten(self, patch: NodePatch, change: NewSizes) -> str:
        name = patch.scope.nodes[patch.position].inputs[change.slot]
        if wish := _new_constant(patch):
            numbers = wish[2] if change.length else wish[2][0]
            return self._constant(numbers, change.dtype, f"{name}_resized")
        stored = patch.scope.stored(name)
        former = (
            stored.numpy().ravel().tolist()
            if stored
            else [Witness(name, index, is_listed=True) for index in range(change.length or 1)]
        )
        listed = self._listed(former, dict(change.items), change.dtype)
        return listed if change.length else self._node("Gather", listed, self._constant(0))

    def _listed(
        self, former: Sequence[Any], new: dict[int, Measure], dtype: DType = DType.INT64
    ) -> str:
        """A list of numbers, or of the items of another list, with some replaced."""
        items = [new.get(index, each) for index, each in enumerate(former)]
        items = [e.number if isinstance(e, Measure) and e.number is not None else e for e in items]
        parts = []
        for kind, run in groupby(items, type):
            if kind is Measure:
                parts += [self._measured(each, dtype) for each in run]
            elif kind is Witness:
                [name], places = (dict.fromkeys(each) for each in list(zip(*run, strict=True))[:2])
                parts.append(self._node("Gather", name, self._constant(list(places))))
            else:
                parts.append(self._constant(list(run), dtype))
        return self._node("Concat", *parts, axis=0) if parts[1:] else parts[0]

    def _measured(self, measure: Measure, dtype: DType) -> str:
        factors = map(self._witnessed, measure.factors)
        size = reduce(lambda left, right: self._node("Mul", left, right), factors)
        steps = ("Mul", measure.times, 1), ("Div", measure.over, 1), ("Add", measure.plus, 0)
        for op_type, number, neutral in steps:
            if number != neutral:
                size = self._node(op_type, size, self._constant([number]))
        return size if dtype is DType.INT64 else self._node("Cast", size, to=int(dtype))

    def _witnessed(self, witness: Witness) -> str:
        sizes = witness.name if witness.is_listed else self._node("Shape", witness.name)
        return self._node("Gather", sizes, self._constant([witness.place]))

    def _node(self, op_type: str, *inputs: str, **attributes: int) -> str:
        key = self._graph, op_type, *inputs, *attributes.items()
        if key not in self._shared:
            self._shared[key] = self._builder.node(op_type, inputs, attributes=attributes).name
        return self._shared[key]

    def _constant(self, values: Any, dtype: DType = DType.INT64, name: str = "sizes") -> str:
        values = tuple(values) if isinstance(values, Sequence) else values
        key = self._graph, dtype, values
        if key not in self._shared:
            tensor = Tensor.from_numpy(values, dtype=dtype)
            self._shared[key] = self._graph.add_constant(tensor, name)
        return self._shared[key]


def _new_constant(patch: NodePatch) -> tuple[str, Tensor, tuple[int, ...]] | None:
    """The name, tensor and new values of the constant that a patch rewrites, if numbers will do."""
    change = patch.change
    if not isinstance(change, NewSizes) or change.attribute:
        return None
    name = patch.scope.nodes[patch.position].inputs[change.slot]
    tensor = patch.scope.stored(name)
    if not isinstance(tensor, Tensor) or any(each.number is None for _, each in change.items):
        return None
    return name, tensor, _with_numbers(tensor.numpy().ravel().tolist(), change)


def _with_numbers(numbers: Sequence[Any], change: NewSizes) -> tuple[Any, ...]:
    new = {index: measure.number for index, measure in change.items}
    return tuple(new.get(index, number) for index, number in enumerate(numbers))
