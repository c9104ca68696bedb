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
from netglass.page.attributes import MOST_ITEMS, describe_attributes, unset_attributes
from netglass.page.payloads import (
    AttributeData,
    ItemData,
    NodeFactsData,
    PortData,
    Row,
    TensorId,
    ValueData,
    filled,
    link,
    links,
)
from netglass.page.tensors import Tensors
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

    def describe(self, item: Item) -> ItemData:
        described: ItemData = {
            "id": item.id,
            "kind": item.kind,
            "title": item.title,
            "path": links(self.diagram.groups_around(item)),
            "change": item.change,
            "changes": _changes(item),
            "rows": [],
            "inputs": [],
            "outputs": [],
        }
        site = item.site
        if item.stands_for is not None:  # At a neighbourhood's edge, so its producer is not drawn.
            value = self._made(item.stands_for)
            del value["producer"]
            described["outputs"] = _unnamed([value])
        elif item.place is not None and item.kind == items.INPUT:
            described["outputs"] = _unnamed([self._made(Made(item, item.title))])
        elif item.place is not None:
            described["inputs"] = _unnamed([self._returned(item, item.place)])
        elif site is not None and item.kind == items.OPERATOR:
            described["node"], described["rows"] = self._node(item, site), self._node_rows(site)
            described["inputs"], described["outputs"] = self._node_ports(item, site)
        else:
            call = site if item.kind == items.FUNCTION else None
            if call is not None:
                described["node"] = self._node(item, call)
            described["rows"], described["members"] = _group_rows(item, call), links(item.children)
            described["inputs"], described["outputs"] = self._group_ports(item)
        return described

    def _returned(self, pill: Item, place: Place) -> ValueData:
        if isinstance(weight := place.sources.get(pill.title), Weight):
            return self._weight(pill.title, weight, None)
        return self._read(place, pill.title, self.diagram.flows_at[pill])

    def _node(self, item: Item, site: Site) -> NodeFactsData:
        node, schema = site.node, site.schema
        return {
            "name": node.name,
            "category": item.category,
            "attributes": self._attributes(item, site),
            "unset": unset_attributes(node, schema),
            "metadata": list(node.metadata.items()),
            "operator": (schema.domain, schema.name, schema.since) if schema else None,
        }

    def _node_rows(self, site: Site) -> list[Row]:
        node, place = site.node, site.place
        domain = canonical_domain(node.domain)
        version = f"{domain or 'ai.onnx'} v{place.opsets.get(domain, 1)}"
        macs = node_macs(place.frame, site.position) if place.frame else None
        rows = [
            ("name", node.name),
            ("domain", version if self.diagram.model.format == "onnx" else ""),
            ("overload", node.overload),
            ("description", node.doc_string),
            ("place", site.where),
            ("MACs", f"{macs:,}" if isinstance(macs, int) and macs else str(macs or "")),
        ]
        return filled(rows)

    def _node_ports(self, item: Item, site: Site) -> tuple[list[PortData], list[PortData]]:
        node, schema = site.node, site.schema
        flows = [flow for flow in self.diagram.flows_at.get(item, ()) if flow.target is item]
        inputs = [
            self._weight(name, site.weights[at], ("input", item.id, at))
            if at in site.weights
            else self._read(site.place, name, flows)
            for at, name in enumerate(node.inputs)
        ]
        for position, value in enumerate(inputs):
            value["position"] = position
        outputs = [self._made(Made(item, name)) for name in node.outputs]
        return (
            _ports(schema.inputs if schema else (), inputs),
            _ports(schema.outputs if schema else (), outputs),
        )

    def _attributes(self, item: Item, site: Site) -> list[AttributeData]:
        described = list(describe_attributes(site.node, site.schema))
        for at, (attribute, data) in enumerate(zip(site.node.attributes, described, strict=False)):
            kind, held = attribute.type.item, attribute.items
            if kind is AttributeType.GRAPH:
                groups = (self._subgraphs.get((site.where, id(graph))) for graph in held)
                data["graphs"] = links(filter(None, groups))
            elif kind in _TENSOR_TYPES:
                data["tensors"] = [
                    self.tensors.id_of(tensor) or ("attribute", item.id, at, index)
                    for index, tensor in enumerate(held)
                ]
            elif len(held) > MOST_ITEMS and kind is not AttributeType.TYPE_PROTO:
                data["tensors"] = [("attribute", item.id, at, 0)]
        return described

    def _group_ports(self, group: Item) -> tuple[list[PortData], list[PortData]]:
        inside, flows = set(group.leaves()), self.diagram.flows_of(group)
        entering = dict.fromkeys(flow.made for flow in flows if flow.source not in inside)
        leaving = dict.fromkeys(flow.made for flow in flows if flow.target not in inside)
        return _unnamed(map(self._made, entering)), _unnamed(map(self._made, leaving))

    def _read(self, place: Place, name: str, flows: Iterable[Flow]) -> ValueData:
        flow = next((flow for flow in flows if flow.value == name), None)
        if flow is None:
            return {"name": name, "type": _type_text(place, name), "rows": []}
        return {**self._value(flow.made), "name": name}

    def _made(self, made: Made) -> ValueData:
        flows = self.diagram.flows_at.get(made.leaf, ())
        return {**self._value(made), "consumers": links(f.target for f in flows if f.made == made)}

    def _value(self, made: Made) -> ValueData:
        leaf, name = made
        place = leaf.site.place if leaf.site else leaf.place
        assert place is not None
        declared = self._declarations(place).get(name) or ValueInfo()
        inferred = _type_text(place, name)
        written = "" if declared.type is None else str(declared.type)
        scale = exponents_text(declared.exponents)
        notes = place.body.quantization_annotations if isinstance(place.body, Graph) else ()
        rows = [
            ("declared", written if written != inferred and inferred else ""),
            ("denotation", denotation(declared.type, self.diagram.model.metadata)),
            ("description", declared.doc_string),
            *(row for note in notes if note.tensor_name == name for row in note.parameters.items()),
            *declared.metadata.items(),
        ]
        described: ValueData = {
            "name": name,
            "type": inferred or written,
            "rows": filled(rows),
            "value": (leaf.id, name),
            "producer": link(leaf),
        }
        return {**described, "scale": scale} if scale else described

    def _weight(self, name: str, weight: Weight, otherwise: TensorId | None) -> ValueData:
        tensor = weight.tensor
        described: ValueData = {
            "name": name,
            "type": f"{tensor.type} {small_values_text(weight.fact.values, tensor.shape)}".strip(),
            "rows": [],
            "role": "Constant" if weight.is_constant else "Initializer",
        }
        if isinstance(tensor, Tensor) and tensor.exponents:
            described["scale"] = exponents_text(tensor.exponents)
        if tensor_id := self.tensors.id_of(tensor) or otherwise:
            described["tensor"] = tensor_id
        return described

    def _declarations(self, place: Place) -> dict[str, ValueInfo]:
        body = place.body
        if id(body) not in self._declared:
            ends = [*body.outputs, *body.inputs] if isinstance(body, Graph) else []
            self._declared[id(body)] = {each.name: each for each in (*body.value_info, *ends)}
        return self._declared[id(body)]


def _type_text(place: Place, name: str) -> str:
    return "" if (fact := place.fact(name)) == UNKNOWN else str(fact)


def _changes(item: Item) -> Sequence[str]:
    if item.mark:
        return item.mark.lines or [item.change]
    return item.lines if item.change else []


def _group_rows(group: Item, call: Site | None) -> list[Row]:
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
    return filled(rows)


def _unnamed(values: Iterable[ValueData]) -> list[PortData]:
    return [{"name": "", "values": [value]} for value in values]


def _ports(ports: Sequence[Port], values: list[ValueData]) -> list[PortData]:
    """A variadic port takes the rest, a skipped one is left out, and one unknown is numbered."""
    grouped: dict[str, list[ValueData]] = {}
    for position, value in enumerate(values):
        if value["name"]:
            port = port_at(ports, position)
            grouped.setdefault(port.name if port else str(position), []).append(value)
    return [{"name": name, "values": values} for name, values in grouped.items()]
