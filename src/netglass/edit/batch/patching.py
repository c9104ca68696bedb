"""Carrying out a plan: changing constants where that is enough, and adding nodes where not."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from netglass.analysis.weights import constants_of
from netglass.build.attributes import make_attribute
from netglass.edit.batch.plan import Patch, Plan, Repeat, Scale, Witness
from netglass.edit.places import Place, places
from netglass.edit.references import unused_names
from netglass.model.dtypes import DType
from netglass.model.graph import Graph, Node, ValueInfo
from netglass.model.index import output_names
from netglass.model.model import Model
from netglass.model.tensor import Tensor
from netglass.operators.versions import FIRST_IR_WITH_DEFAULTS


class Patcher:
    def __init__(self, model: Model, plan: Plan, size: int | str) -> None:
        self._model = model
        self._plan = plan
        self._size = size
        self._names = unused_names(model)
        self._places = {id(place.body): place for place in places(model)}
        self._constants = {place: _constants(place) for place in self._places.values()}
        self._place = next(iter(self._places.values()))
        self._new_nodes: list[Node] = []
        self._shared: dict[tuple[object, ...], str] = {}
        """What was added to the present body and can be read again."""

    def run(self) -> None:
        patches = self._without_constants_changed_in_place(self._plan.patches)
        by_node: dict[int, list[Patch]] = {}
        for patch in patches:
            by_node.setdefault(id(patch.body.nodes[patch.position]), []).append(patch)
        for place in self._places.values():
            self._place, self._new_nodes, self._shared = place, [], {}
            for node in place.body.nodes:
                for patch in by_node.get(id(node), ()):
                    node.inputs[patch.slot] = self._patched(node.inputs[patch.slot], patch)
                self._new_nodes.append(node)
            self._place.body.nodes = self._new_nodes

    def _without_constants_changed_in_place(self, patches: list[Patch]) -> list[Patch]:
        """A constant changes in place if all that read it want the same of it."""
        bodies = [place.body for place in self._places.values()]
        reads = Counter(name for body in bodies for node in body.nodes for name in node.inputs)
        reads.update(name for body in bodies for name in output_names(body))
        wishes = [(_input_name(patch), self._scaled_constant(patch)) for patch in patches]
        votes = Counter((name, id(wish[0]), wish[1]) for name, wish in wishes if wish)
        remaining = []
        for patch, (name, wish) in zip(patches, wishes, strict=True):
            if wish and votes[name, id(wish[0]), wish[1]] == reads[name]:
                wish[0].set_values(wish[1], dtype=wish[0].dtype)
            else:
                remaining.append(patch)
        return remaining

    def _scaled_constant(self, patch: Patch) -> tuple[Tensor, tuple[int, ...]] | None:
        """The constant that a patch scales and its new values, if numbers are enough."""
        name, change = _input_name(patch), patch.change
        home = self._places[id(patch.body)].home_of(name)
        tensor = self._constants[home].get(name) if home else None
        if tensor is None or not isinstance(change, Scale):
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
        key = op_type, *inputs, *attributes.items()
        if key not in self._shared:
            name = self._names.fresh(f"/batch/{op_type}")
            self._shared[key] = output = self._names.fresh(f"{name}_output_0")
            made = [make_attribute(*pair) for pair in attributes.items()]
            self._new_nodes.append(Node(op_type, list(inputs), [output], name, made))
        return self._shared[key]

    def _constant(self, values: Sequence[int], dtype: DType = DType.INT64, base: str = "") -> str:
        key, body = (dtype, *values), self._place.body
        if key not in self._shared:
            self._shared[key] = name = self._names.fresh(base or "batch.sizes")
            tensor = Tensor.from_numpy(list(values), name, dtype=dtype)
            is_plain = self._model.ir_version >= FIRST_IR_WITH_DEFAULTS
            if isinstance(body, Graph) and (is_plain or body is self._model.graph):
                body.initializers.append(tensor)
                body.inputs += [] if is_plain else [ValueInfo(name, tensor.type)]
            else:
                value = make_attribute("value", tensor)
                self._new_nodes.append(Node("Constant", [], [name], attributes=[value]))
        return self._shared[key]


def _input_name(patch: Patch) -> str:
    return patch.body.nodes[patch.position].inputs[patch.slot]


def _constants(place: Place) -> dict[str, Tensor]:
    """Those that the model holds as tensors, so that they can be changed in place."""
    held = {id(each.stored) for node in place.body.nodes for each in node.attributes}
    found = {name: tensor for name, tensor in constants_of(place.body) if id(tensor) in held}
    found |= {tensor.name: tensor for tensor in getattr(place.body, "initializers", ())}
    return {name: tensor for name, tensor in found.items() if isinstance(tensor, Tensor)}


def _ones_but(index: int, length: int, number: int) -> list[int]:
    return [number if at == index else 1 for at in range(length)]
