"""What the side panel says of a node, a pill or a group."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

from netglass.analysis.display import denotation, exponents_text, small_values_text
from netglass.analysis.macs import node_macs
from netglass.drawing.diagram import Diagram
from netglass.drawing.scene import items
from netglass.drawing.scene.items import Flow, Item, Made
from netglass.drawing.scene.sites import Place, Site, Weight
from netglass.model.attribute import AttributeType
from netglass.model.graph import Graph, ValueInfo, canonical_domain
from netglass.model.tensor import Tensor
from netglass.operators.facts import UNKNOWN
from netglass.operators.schemas import Port, port_at
from netglass.page import Data, filled, links
from netglass.page.attributes import MOST_ITEMS, describe_attributes
from netglass.page.tensors import Address, Tensors
from netglass.text import human_bytes, human_count

_TENSOR_TYPES = (AttributeType.TENSOR, AttributeType.SPARSE_TENSOR)


class Details:
    def __init__(self, diagram: Diagram) -> None:
        self.diagram = diagram
        self.tensors = Tensors(diagram)
        self._declared: dict[int, dict[str, ValueInfo]] = {}

    @cached_property
    def _subgraphs(self) -> dict[tuple[str, int], Item]:
        """Each subgraph's group, by the path of its node and the graph's identity."""
        sites = ((group.site, group) for group in reversed(list(self.diagram.root.groups())))
        return {(site.where, id(site.graph)): group for site, group in sites if site}

    def describe(self, item: Item) -> Data:
        described = {
            "id": item.id,
            "kind": item.kind,
            "title": item.title,
            "path": links(self.diagram.groups_around(item)),
            "change": item.change,
            "changes": (item.mark.lines or [item.change])
            if item.mark
            else item.lines * bool(item.change),
        }
        if item.stands_for is not None:  # At the edge of a neighbourhood: its maker is not drawn.
            port = {"name": "", "values": [self._made(item.stands_for) | {"maker": None}]}
            return described | {"outputs": [port], "inputs": [], "rows": []}
        if item.place is not None:
            return described | self._pill(item, item.place)
        if item.kind == items.OPERATOR and item.site is not None:
            return described | self._node(item, item.site)
        if item.kind == items.FUNCTION and item.site is not None:
            return described | self._node(item, item.site) | self._group(item, item.site)
        return described | self._group(item, None)

    def _pill(self, item: Item, place: Place) -> Data:
        flows = self.diagram.flows_at[item]
        if item.kind == items.INPUT:
            value = self._made(Made(item, item.title))
            return {"outputs": [{"name": "", "values": [value]}], "inputs": [], "rows": []}
        weight = place.sources.get(item.title)
        value = (
            self._weight(item.title, weight, ())
            if isinstance(weight, Weight)
            else self._read(place, item.title, flows)
        )
        return {"inputs": [{"name": "", "values": [value]}], "outputs": [], "rows": []}

    def _node(self, item: Item, site: Site) -> Data:
        node, schema, place = site.node, site.schema, site.place
        flows = [flow for flow in self.diagram.flows_at.get(item, ()) if flow.target is item]
        inputs = [
            self._weight(name, site.weights[at], ("input", item.id, at))
            if at in site.weights
            else self._read(place, name, flows)
            for at, name in enumerate(node.inputs)
        ]
        outputs = [self._made(Made(item, name)) for name in node.outputs]
        domain = canonical_domain(node.domain)
        is_onnx = self.diagram.model.format == "onnx"
        macs = node_macs(place.frame, site.position) if place.frame else None
        rows = [
            ("name", node.name),
            ("domain", f"{domain or 'ai.onnx'} v{place.opsets.get(domain, 1)}" * is_onnx),
            ("overload", node.overload),
            ("description", node.doc_string),
            ("place", site.where),
            ("MACs", f"{macs:,}" if isinstance(macs, int) and macs else str(macs or "")),
        ]
        return {
            "category": item.category,
            "rows": filled(rows),
            "inputs": _ports(schema.inputs if schema else (), inputs),
            "outputs": _ports(schema.outputs if schema else (), outputs),
            "attributes": self._attributes(item, site),
            "metadata": list(node.metadata.items()),
            "operator": schema and (schema.domain, schema.name, schema.since),
        }

    def _attributes(self, item: Item, site: Site) -> list[Data]:
        described = list(describe_attributes(site.node, site.schema))
        for at, (attribute, data) in enumerate(zip(site.node.attributes, described, strict=False)):
            kind, held = attribute.type.item, attribute.items
            if kind is AttributeType.GRAPH:
                groups = (self._subgraphs.get((site.where, id(graph))) for graph in held)
                data["graphs"] = links(filter(None, groups))
            elif kind in _TENSOR_TYPES:
                addresses = (("attribute", item.id, at, n) for n in range(len(held)))
                data["tensors"] = list(map(self.tensors.address, held, addresses))
            elif len(held) > MOST_ITEMS and kind is not AttributeType.TYPE_PROTO:
                data["tensors"] = [("attribute", item.id, at, 0)]
        return described

    def _group(self, group: Item, call: Site | None) -> Data:
        inside, flows = set(group.leaves()), self.diagram.flows_of(group)
        entering = dict.fromkeys(flow.made for flow in flows if flow.source not in inside)
        leaving = dict.fromkeys(flow.made for flow in flows if flow.target not in inside)
        graph, (macs, parameters, memory) = group.site and group.site.graph, group.figures
        rows = [
            ("name", call.node.name if call else graph.name if graph else ""),
            ("domain", call.node.domain if call else ""),
            ("description", call.node.doc_string if call else graph.doc_string if graph else ""),
            ("nodes", f"{group.operators:,}"),
            ("repeats", group.alike),
            ("parameters", human_count(parameters) if parameters else ""),
            ("MACs", human_count(macs) if macs else ""),
            ("activations", human_bytes(memory) if memory else ""),
        ]
        return {
            "rows": filled(rows),
            "inputs": [{"name": "", "values": [self._made(made)]} for made in entering],
            "outputs": [{"name": "", "values": [self._made(made)]} for made in leaving],
            "members": links(group.children),
        }

    def _read(self, place: Place, name: str, flows: Iterable[Flow]) -> Data:
        flow = next((flow for flow in flows if flow.value == name), None)
        if flow is None:
            return {"name": name, "type": _type_text(place, name), "rows": []}
        return self._value(flow.made) | {"name": name}

    def _made(self, made: Made) -> Data:
        flows = self.diagram.flows_at.get(made.leaf, ())
        return self._value(made) | {"readers": links(f.target for f in flows if f.made == made)}

    def _value(self, made: Made) -> Data:
        leaf, name = made
        place = leaf.site.place if leaf.site else leaf.place
        assert place is not None
        declared = self._declarations(place).get(name) or ValueInfo()
        inferred = _type_text(place, name)
        written = "" if declared.type is None else str(declared.type)
        notes = place.body.quantization_annotations if isinstance(place.body, Graph) else ()
        rows = [
            ("declared", written if written != inferred and inferred else ""),
            ("denotation", denotation(declared.type, self.diagram.model.metadata)),
            ("description", declared.doc_string),
            ("quantisation", exponents_text(declared.exponents)),
            *(row for note in notes if note.tensor_name == name for row in note.parameters.items()),
            *declared.metadata.items(),
        ]
        return {
            "name": name,
            "type": inferred or written,
            "rows": filled(rows),
            "value": (leaf.id, name),
            "maker": links([leaf])[0],
        }

    def _weight(self, name: str, weight: Weight, address: Address) -> Data:
        tensor = weight.tensor
        exponents = exponents_text(tensor.exponents) if isinstance(tensor, Tensor) else ""
        return {
            "name": name,
            "type": f"{tensor.type} {small_values_text(weight.fact.values, tensor.shape)}".strip(),
            "rows": filled([("quantisation", exponents)]),
            "role": "Constant" if weight.is_constant else "Initializer",
            "tensor": self.tensors.address(tensor, address) or None,
        }

    def _declarations(self, place: Place) -> dict[str, ValueInfo]:
        body = place.body
        if id(body) not in self._declared:
            ends = [*body.outputs, *body.inputs] if isinstance(body, Graph) else []
            self._declared[id(body)] = {each.name: each for each in (*body.value_info, *ends)}
        return self._declared[id(body)]


def _type_text(place: Place, name: str) -> str:
    return "" if (fact := place.fact(name)) == UNKNOWN else str(fact)


def _ports(ports: Sequence[Port], values: list[Data]) -> list[Data]:
    """A variadic port takes the rest, a skipped one is left out, and one unknown is numbered."""
    grouped: dict[str, list[Data]] = {}
    for position, value in enumerate(values):
        if value["name"]:
            port = port_at(ports, position)
            grouped.setdefault(port.name if port else str(position), []).append(value)
    return [{"name": name, "values": values} for name, values in grouped.items()]
