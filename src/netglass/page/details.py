"""What the side panel says of a node, a pill or a group."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from netglass.analysis.cost import Cost
from netglass.analysis.display import denotation, exponents_text, small_values_text
from netglass.analysis.infer.engine import Frame
from netglass.drawing.cards import node_count
from netglass.drawing.diagram import Diagram
from netglass.drawing.scene import items
from netglass.drawing.scene.items import Item, Produced, type_text
from netglass.drawing.scene.sites import Site, StoredInput
from netglass.graph.address import Address
from netglass.graph.scope import Scope
from netglass.model.attribute import AttributeType
from netglass.model.graph import Graph, ValueInfo, canonical_domain
from netglass.model.tensor import Tensor
from netglass.operators.schemas import Port, port_at
from netglass.operators.sizes import Expr
from netglass.page.attributes import MOST_ITEMS, describe_attributes, unset_attributes
from netglass.page.payloads import (
    MOST_LISTED,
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
    unlisted,
)
from netglass.page.tensors import Tensors

_TENSOR_TYPES = (AttributeType.TENSOR, AttributeType.SPARSE_TENSOR)


class Details:
    def __init__(self, diagram: Diagram) -> None:
        self.diagram = diagram
        self.tensors = Tensors(diagram)
        self._declared: dict[Scope, dict[str, ValueInfo]] = {}
        self._annotations: dict[Scope, dict[str, Mapping[str, str]]] = {}

    @cached_property
    def _subgraphs(self) -> dict[tuple[Address, int], Item]:
        """Each subgraph's group, by the path of its node and the graph's identity."""
        sites = ((group.site, group) for group in self.diagram.subgraphs())
        return {(x.path, id(x.subgraph.body)): group for x, group in sites if x and x.subgraph}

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
        elif item.frame is not None and item.kind == items.INPUT:
            described["outputs"] = _unnamed([self._made(Produced(item, item.title))])
        elif item.frame is not None:
            described["inputs"] = _unnamed([self._returned(item, item.frame)])
        elif site is not None and item.kind == items.OPERATOR:
            described["node"], described["rows"] = (
                self._node(item, site),
                self._node_rows(item, site),
            )
            described["inputs"], described["outputs"] = self._node_ports(item, site)
        else:
            call = site if item.kind == items.FUNCTION else None
            if call is not None:
                described["node"] = self._node(item, call)
            described["rows"], described["members"] = _group_rows(item, call), links(item.children)
            self._add_group_ports(described, item)
        return described

    def _returned(self, pill: Item, frame: Frame) -> ValueData:
        name, scope = pill.title, frame.scope
        if name in scope.initializers:
            weight = StoredInput(scope.initializers[name], frame.fact(name), name, scope)
            return self._weight(name, weight, None)
        return self._read(frame, name, self._sources(pill))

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

    def _node_rows(self, item: Item, site: Site) -> list[Row]:
        node = site.node
        domain = canonical_domain(node.domain)
        version = f"{domain or 'ai.onnx'} v{site.opset}"
        cost, formula = item.cost, self.diagram.analysis.costs.macs(site.frame)[site.position]
        macs = str(formula) if isinstance(formula, Expr) else cost.text("macs")
        rows = [
            ("name", node.name),
            ("domain", "" if site.frame.scope.tree.dialect.is_compiled else version),
            ("overload", node.overload),
            ("description", node.doc_string),
            ("place", str(site.path)),
            ("MACs", macs if cost.macs is None else f"{cost.macs:,}" if cost.macs else ""),
        ]
        return filled(rows)

    def _node_ports(self, item: Item, site: Site) -> tuple[list[PortData], list[PortData]]:
        node, schema = site.node, site.schema
        sources = self._sources(item)
        inputs = [
            self._weight(name, site.weights[at], ("input", item.id, at))
            if at in site.weights
            else self._read(site.frame, name, sources)
            for at, name in enumerate(node.inputs)
        ]
        for position, value in enumerate(inputs):
            value["position"] = position
        outputs = [self._made(Produced(item, name)) for name in node.outputs]
        return (
            _ports(schema.inputs if schema else (), inputs),
            _ports(schema.outputs if schema else (), outputs),
        )

    def _attributes(self, item: Item, site: Site) -> list[AttributeData]:
        described = list(describe_attributes(site.node, site.schema))
        for at, (attribute, data) in enumerate(zip(site.node.attributes, described, strict=False)):
            kind, held = attribute.type.item, attribute.items
            if kind is AttributeType.GRAPH:
                groups = (self._subgraphs.get((site.path, id(graph))) for graph in held)
                data["graphs"] = links(filter(None, groups))
            elif kind in _TENSOR_TYPES:
                data["tensors"] = [
                    self.tensors.id_of(tensor) or ("attribute", item.id, at, index)
                    for index, tensor in enumerate(held)
                ]
            elif len(held) > MOST_ITEMS and kind is not AttributeType.TYPE_PROTO:
                data["tensors"] = [("attribute", item.id, at, 0)]
        return described

    def _add_group_ports(self, described: ItemData, group: Item) -> None:
        scene = self.diagram.scene
        entering = list(dict.fromkeys(flow.made for flow in scene.flows_into(group)))
        leaving = list(dict.fromkeys(flow.made for flow in scene.flows_out_of(group)))
        # Every group may read one mask, so that its consumers are not listed with each.
        described["inputs"] = _unnamed(map(self._value, entering[:MOST_LISTED]))
        described["outputs"] = _unnamed(map(self._made, leaving[:MOST_LISTED]))
        described["rows"] += unlisted("inputs", entering) + unlisted("outputs", leaving)

    def _sources(self, leaf: Item) -> dict[str, Produced]:
        return {flow.value: flow.made for flow in reversed(self.diagram.scene.flows_into(leaf))}

    def _read(self, frame: Frame, name: str, sources: Mapping[str, Produced]) -> ValueData:
        if name not in sources:
            return {"name": name, "type": type_text(frame.fact(name)), "rows": []}
        return {**self._value(sources[name]), "name": name}

    def _made(self, made: Produced) -> ValueData:
        value, consumers = self._value(made), list(dict.fromkeys(self.diagram.consumers(made)))
        value["rows"] += unlisted("consumers", consumers)
        return {**value, "consumers": links(consumers[:MOST_LISTED])}

    def _value(self, made: Produced) -> ValueData:
        leaf, name = made
        frame = leaf.site.frame if leaf.site else leaf.frame
        assert frame is not None
        declared, annotations = self._declaration(frame.scope, name)
        inferred = type_text(frame.fact(name))
        written = "" if declared.type is None else str(declared.type)
        scale = exponents_text(declared.exponents)
        rows = [
            ("declared", written if written != inferred and inferred else ""),
            ("denotation", denotation(declared.type, self.diagram.model.metadata)),
            ("description", declared.doc_string),
            *annotations.items(),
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

    def _weight(self, name: str, weight: StoredInput, otherwise: TensorId | None) -> ValueData:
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

    def _declaration(self, scope: Scope, name: str) -> tuple[ValueInfo, Mapping[str, str]]:
        """With its quantisation annotations."""
        if scope not in self._declared:
            body = scope.body
            graph = body if isinstance(body, Graph) else Graph()
            values = (*body.value_info, *graph.outputs, *graph.inputs)
            notes = graph.quantization_annotations
            self._annotations[scope] = {note.tensor_name: note.parameters for note in notes}
            self._declared[scope] = {each.name: each for each in values}  # Last, for other threads.
        declared = self._declared[scope].get(name) or ValueInfo()
        return declared, self._annotations[scope].get(name, {})


def _changes(item: Item) -> Sequence[str]:
    if item.mark:
        return item.mark.lines or [item.change]
    return item.lines if item.change else []


def _group_rows(group: Item, call: Site | None) -> list[Row]:
    graph = group.site.subgraph.body if group.site and group.site.subgraph else None
    rows = [
        ("name", call.node.name if call else graph.name if graph else ""),
        ("domain", call.node.domain if call else ""),
        ("description", call.node.doc_string if call else graph.doc_string if graph else ""),
        ("repeats", group.alike),
    ]
    if not group.change:  # Else its figures would be those of two models mixed.
        rows += _cost_rows(group.cost)
        whole = _cost_rows(group.whole_cost) if group.whole_cost else []
        rows += [(f"{label} in all parts", text) for label, text in whole]
    return filled(rows)


def _cost_rows(cost: Cost) -> list[Row]:
    figures = {"parameters": "parameters", "MACs": "macs", "activations": "activation_bytes"}
    rows = [(label, cost.text(x)) for label, x in figures.items() if cost.figure(x).exact != 0]
    return [("nodes", node_count(cost)), *rows] if cost.nodes else []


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
