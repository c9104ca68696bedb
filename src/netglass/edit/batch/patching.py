"""Carrying out a plan: changing constants where that is enough, and adding nodes where not."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from netglass.edit.batch.plan import Patch, Plan, Repeat, Scale, Witness
from netglass.graph.scope import output_names
from netglass.model.dtypes import DType
from netglass.model.tensor import Tensor
from netglass.rewrite.editor import Editor


class Patcher:
    def __init__(self, editor: Editor, plan: Plan, size: int | str) -> None:
        self._plan = plan
        self._size = size
        self._graphs = {id(graph.scope.body): graph for graph in editor.graphs()}
        self._graph = editor.main
        self._builder = editor.main.builder()
        self._shared: dict[tuple[object, ...], str] = {}
        """What was added to a graph and can be read again."""

    def run(self) -> None:
        for patch in self._without_constants_changed_in_place(self._plan.patches):
            self._graph = graph = self._graphs[id(patch.body)]
            node = patch.body.nodes[patch.position]
            self._builder = graph.builder(node)
            graph.set_input(node, patch.slot, self._patched(node.inputs[patch.slot], patch))

    def _without_constants_changed_in_place(self, patches: list[Patch]) -> list[Patch]:
        """A constant changes in place if all that read it want the same of it."""
        bodies = [graph.scope.body for graph in self._graphs.values()]
        reads = Counter(name for body in bodies for node in body.nodes for name in node.inputs)
        reads.update(name for body in bodies for name in output_names(body))
        wishes = [(_input_name(patch), self._scaled_constant(patch)) for patch in patches]
        votes = Counter((name, id(wish[0]), wish[1]) for name, wish in wishes if wish)
        remaining = []
        for patch, (name, wish) in zip(patches, wishes, strict=True):
            is_held = wish and wish[0] is self._graphs[id(patch.body)].scope.stored(name)
            if wish and is_held and votes[name, id(wish[0]), wish[1]] == reads[name]:
                wish[0].set_values(wish[1], dtype=wish[0].dtype)
            else:
                remaining.append(patch)
        return remaining

    def _scaled_constant(self, patch: Patch) -> tuple[Tensor, tuple[int, ...]] | None:
        """The constant that a patch scales and its new values, if numbers are enough."""
        name, change = _input_name(patch), patch.change
        tensor = self._graphs[id(patch.body)].scope.stored(name)
        if not isinstance(tensor, Tensor) or not isinstance(change, Scale):
            return None
        values = tensor.numpy().tolist()
        if isinstance(self._size, int):
            values[change.at] = values[change.at] * self._size // self._plan.former_size
        elif change.free is None:
            return None
        else:
            values[change.at] = change.free
        return tensor, tuple(values)

    def _patched(self, name: str, patch: Patch) -> str:
        change, former = patch.change, self._plan.former_size
        if isinstance(change, Repeat):
            if change.per_row is not None:
                first_row = self._constant(range(change.per_row))
                name = self._node("Gather", name, first_row, axis=change.axis)
            return self._node("Tile", name, self._factors(change.axis, change.rank, patch.witness))
        if wish := self._scaled_constant(patch):
            return self._constant(wish[1], wish[0].dtype, f"{name}_batched")
        like = change.dtype
        factors = self._factors(change.at, change.length, patch.witness)
        if like is not DType.INT64:
            factors = self._node("Cast", factors, to=int(like))
        scaled = self._node("Mul", name, factors)
        divisors = _ones_but(change.at, change.length, former)
        return scaled if former == 1 else self._node("Div", scaled, self._constant(divisors, like))

    def _factors(self, index: int, length: int, witness: Witness) -> str:
        """Ones, with the batch size at `index`."""
        if isinstance(self._size, int):
            return self._constant(_ones_but(index, length, self._size))
        shape = self._node("Shape", witness.name)
        size = self._node("Gather", shape, self._constant([witness.axis]))
        if witness.per_row != 1:
            size = self._node("Div", size, self._constant([witness.per_row]))
        before, after = (
            [self._constant([1] * n)] if n else [] for n in (index, length - index - 1)
        )
        return self._node("Concat", *before, size, *after, axis=0) if length > 1 else size

    def _node(self, op_type: str, *inputs: str, **attributes: int) -> str:
        key = self._graph, op_type, *inputs, *attributes.items()
        if key not in self._shared:
            self._shared[key] = self._builder.node(op_type, inputs, attributes=attributes).name
        return self._shared[key]

    def _constant(self, values: Sequence[int], dtype: DType = DType.INT64, base: str = "") -> str:
        key = self._graph, dtype, *values
        if key not in self._shared:
            tensor = Tensor.from_numpy(list(values), dtype=dtype)
            self._shared[key] = self._graph.add_constant(tensor, base or "batch.sizes")
        return self._shared[key]


def _input_name(patch: Patch) -> str:
    return patch.body.nodes[patch.position].inputs[patch.slot]


def _ones_but(index: int, length: int, number: int) -> list[int]:
    return [number if at == index else 1 for at in range(length)]
