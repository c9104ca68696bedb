"""The tensors of a diagram, and what can be said of each without reading it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache

from netglass.analysis.display import exponents_text, storage_text
from netglass.analysis.parameters import parameter_count
from netglass.analysis.weights import find_tensor, named_tensors
from netglass.drawing.diagram import Diagram
from netglass.errors import UsageError
from netglass.graph.constants import attribute_tensor
from netglass.graph.modules import weight_modules
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.dtypes import DType
from netglass.model.graph import Graph
from netglass.model.tensor import AnyTensor, SparseTensor, Tensor
from netglass.model.types import TensorType
from netglass.model.walk import bodies
from netglass.page.payloads import (
    MOST_LISTED,
    Row,
    TensorData,
    TensorId,
    WeightData,
    filled,
    links,
    unlisted,
)
from netglass.text import human_bytes


class Tensors:
    def __init__(self, diagram: Diagram) -> None:
        self.diagram = diagram

    @cached_property
    def named(self) -> dict[str, AnyTensor]:
        return named_tensors(self.diagram.model, constants=True, vectors=True)

    @cached_property
    def _names(self) -> dict[int, str]:
        return {id(tensor): name for name, tensor in self.named.items()}

    @cached_property
    def _roles(self) -> dict[int, str]:
        return {
            id(tensor): role
            for graph in bodies(self.diagram.model)
            if isinstance(graph, Graph)
            for role, tensors in (
                ("Initializer", graph.weights),
                ("Test input", graph.test_inputs),
                ("Test output", graph.test_outputs),
            )
            for tensor in tensors
        }

    @cached_property
    def reads(self) -> list[tuple[int, AnyTensor]]:
        """The number of each leaf that is shown and reads a weight, with that weight."""
        shown = set(self.diagram.scene.order)
        return [read for read in self.diagram.table.stored_inputs() if read[0] in shown]

    @cached_property
    def _consumers(self) -> dict[int, list[int]]:
        consumers: dict[int, list[int]] = {}
        for number, tensor in self.reads:
            consumers.setdefault(id(tensor), []).append(number)
        return consumers

    @cached_property
    def modules(self) -> dict[str, str]:
        """The layers of the weights whose names don't tell them."""
        return weight_modules(self.diagram.model, self.named.keys())

    @cached_property
    def _packed(self) -> dict[str, str]:
        packed = self.diagram.analysis.costs.parameter_notes.packed
        return {each.name: f"{each.numbers:,} numbers of {each.bits} bits" for each in packed}

    def id_of(self, tensor: AnyTensor) -> TensorId | None:
        """None for one that has no name."""
        return ("named", self._names[id(tensor)]) if id(tensor) in self._names else None

    def find(self, tensor_id: TensorId) -> tuple[str, AnyTensor]:
        """With the name that it goes by."""
        match tensor_id:
            case ("named", str(name)):
                return find_tensor(self.named, name)
            case ("input", str(node), int(at)):
                if (site := self.diagram.item(node).site) and at in site.weights:
                    return site.node.inputs[at], site.weights[at].tensor
            case ("attribute", str(node), int(at), int(item)):
                site = self.diagram.item(node).site
                for attribute in site.node.attributes[at : at + 1] if site else ():
                    for tensor in _tensors_of(attribute)[item : item + 1]:
                        return tensor.name or attribute.name, tensor
        raise UsageError("the model has no such tensor")

    def describe(self, tensor_id: TensorId) -> TensorData:
        name, tensor = self.find(tensor_id)
        role = (
            "Attribute" if tensor_id[0] == "attribute" else self._roles.get(id(tensor), "Constant")
        )
        rows = [
            ("size", human_bytes(tensor.nbytes)),
            ("holds", self._packed.get(name, "")),
        ]
        if isinstance(tensor, SparseTensor):
            rows.append(("layout", storage_text(tensor)))
        else:
            rows += _storage_rows(tensor)
        consumers = self._consumers.get(id(tensor), [])
        return {
            "name": name,
            "role": role,
            "layer": self.modules.get(name, ""),
            "type": tensor_type_text(tensor),
            "shape": list(map(str, tensor.shape)),
            "rows": filled(rows) + unlisted("consumers", consumers),
            "consumers": links(map(self.diagram.scene.leaf, consumers[:MOST_LISTED])),
            "exponents": list(tensor.exponents) if isinstance(tensor, Tensor) else [],
        }

    @cached_property
    def table(self) -> list[WeightData]:
        nodes = (node for body in bodies(self.diagram.model) for node in body.nodes)
        constants = {out: n.name for n in nodes if n.op_type == "Constant" for out in n.outputs}
        leaves = self.diagram.table

        def row(name: str, tensor: AnyTensor) -> WeightData:
            role, layer = self._roles.get(id(tensor), "Constant"), self.modules.get(name, "")
            first, *_ = self._consumers.get(id(tensor), [None])
            storage = (role != "Initializer" and role, self._packed.get(name), storage_text(tensor))
            return {
                "name": name,
                "order": layer.replace("/", ".") or name,
                "role": role,
                "type": tensor_type_text(tensor),
                "values": min(parameter_count(tensor), 2**63),
                "bytes": min(tensor.nbytes, 2**63),
                "storage": ", ".join(part for part in storage if part),
                "layer": layer,
                "node": constants.get(name, ""),
                "consumer": leaves.id_of(first) if first else "",
                "operator": leaves.traits[first].op_type if first else "",
            }

        return [row(name, tensor) for name, tensor in self.named.items()]

    @cached_property
    def lists_constants(self) -> bool | None:
        """Whether the table starts with Constant nodes, in which some exporters keep the weights.

        None if there are none.
        """
        sizes = [each["bytes"] for each in self.table if each["role"] == "Constant"]
        return 2 * sum(sizes) > sum(each["bytes"] for each in self.table) if sizes else None


def tensor_type_text(tensor: AnyTensor) -> str:
    return _type_text(tensor.dtype, tuple(tensor.shape))


@lru_cache(maxsize=4096)
def _type_text(dtype: DType, shape: tuple[int, ...]) -> str:
    return str(TensorType(dtype, shape))


def _tensors_of(attribute: Attribute) -> Sequence[AnyTensor]:
    """Its tensors, or its list of numbers or strings as one."""
    kind = attribute.type.item
    if kind in (AttributeType.TENSOR, AttributeType.SPARSE_TENSOR):
        return attribute.items
    whole = attribute_tensor(attribute)
    return [whole] if whole else []


def _storage_rows(tensor: Tensor) -> list[Row]:
    layout, exponents = tensor.layout, tensor.exponents
    where = ", ".join(f"{key} {text}" for key, text in tensor.external_data.items())
    return [
        ("description", "" if layout else tensor.doc_string),
        ("location", where.removeprefix("location ") if tensor.is_external else ""),
        ("layout", layout.removeprefix("UNK")),
        ("quantisation", exponents_text(exponents)),
        *tensor.metadata.items(),
    ]
