"""The copy of a model that a vendor is shown, and the smaller models that are made from it."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from netglass.analysis.analysis import Analysis
from netglass.analysis.infer.settings import plain_settings
from netglass.formats.handing_over import write_temporary_copy
from netglass.formats.loading import load
from netglass.graph.order import run_order
from netglass.graph.scope import Scope, ScopeTree
from netglass.model.dtypes import DType
from netglass.model.graph import Graph, Node, ValueInfo, canonical_domain
from netglass.model.model import Model
from netglass.model.tensor import Tensor
from netglass.model.types import TensorType
from netglass.operators.facts import TENSOR, Fact

# Runtimes rename nodes, but keep the old name inside the new.
_TAG = re.compile(r"@node(\d+)@")
_COMMON_DTYPES = (DType.FLOAT32, DType.FLOAT16, DType.INT32, DType.INT64, DType.BOOL)


class NodeSite(NamedTuple):
    """A node of the user's model."""

    scope: Scope
    position: int

    @property
    def node(self) -> Node:
        return self.scope.nodes[self.position]


def sites_of(analysis: Analysis) -> list[NodeSite]:
    scopes = analysis.tree.walk()
    return [NodeSite(scope, at) for scope in scopes for at in run_order(scope).positions]


class Sample:
    """Each node is named by its number. The weights lie in a file, so variants cost little."""

    def __init__(self, analysis: Analysis, folder: Path) -> None:
        self.analysis = analysis
        write_temporary_copy(analysis.model, path := folder / "weights.onnx")
        self.model = load(path)
        assert self.model.graph is not None
        self.graph = self.model.graph
        self._scopes = dict(zip(analysis.tree.walk(), ScopeTree(self.model).walk(), strict=True))
        self.sites = sites_of(analysis)
        self._copies = {site: self._scopes[site.scope].nodes[site.position] for site in self.sites}
        self._tags = {site: f"@node{number}@" for number, site in enumerate(self.sites)}
        for site, node in self._copies.items():
            node.name = self._tags[site]
        self.left_out: set[NodeSite] = set()
        """The nodes that have been taken out of it."""
        self._avoids_rare_types = False
        if analysis.dims or analysis.shapes:
            self._give_sizes()

    def _give_sizes(self) -> None:
        for value in self.graph.required_inputs:
            if isinstance(value.type, TensorType):
                value.type = self.fact(self.analysis.tree.main, value.name).to_type()
        for value in (*self.graph.outputs, *self.graph.value_info):
            if isinstance(value.type, TensorType):
                value.type = value.type.with_shape(None)

    @property
    def shown(self) -> list[NodeSite]:
        return [site for site in self.sites if site not in self.left_out]

    def fact(self, scope: Scope, name: str) -> Fact:
        return self.analysis.fact(scope, name)

    def kind_of(self, site: NodeSite) -> Hashable:
        """Equal for two nodes only if they are the same when alone, larger weights aside."""
        node, scope = site.node, site.scope
        inputs = [(self.fact(scope, name), scope.constant(name) is None) for name in node.inputs]
        return node.key, self.settings_of(site), len(node.outputs), *inputs

    def settings_of(self, site: NodeSite) -> Hashable:
        """A node whose attributes are too large to compare is like no other."""
        settings = plain_settings(site.node) if site.node.attributes else ()
        return site if settings is None else settings

    def sites_in(self, text: str) -> list[NodeSite]:
        numbers = (int(number) for number in _TAG.findall(text))
        return [self.sites[number] for number in numbers if number < len(self.sites)]

    def untagged(self, text: str) -> str:
        """With the user's names for nodes."""
        return _TAG.sub(lambda tag: "".join(s.node.name for s in self.sites_in(tag[0])), text)

    def take_out(self, sites: Iterable[NodeSite]) -> None:
        """New inputs stand in for their results. A node that would read an untyped one goes too."""
        pending = list(sites)
        while pending:
            site = pending.pop()
            scope = site.scope
            self.left_out.add(site)
            lost = [
                name for name in site.node.outputs if name and not self._can_stand_in(scope, name)
            ]
            if scope.function or (lost and scope.holder):
                following = self._around(scope)
            else:
                following = [NodeSite(scope, at) for n in lost for at in scope.consumers.get(n, ())]
            pending += (each for each in following if each not in self.left_out)

    def restamp(self, domain: str | None, version: int) -> None:
        """Give a domain another version, or with None the IR. No node is converted."""
        if domain is None:
            self.model.ir_version = version
        for imports in (self.model.opsets, *(each.opsets for each in self.model.functions)):
            for opset in imports:
                if canonical_domain(opset.domain) == domain:
                    opset.version = version

    def avoid_rare_types(self) -> bool:
        """For a vendor that refuses the inputs which stand in. False if that is done already."""
        if self._avoids_rare_types:
            return False
        self._avoids_rare_types = True
        self.take_out(list(self.left_out))
        return True

    def _can_stand_in(self, scope: Scope, name: str) -> bool:
        fact = self.fact(scope, name)
        return _is_typed(fact) and (fact.dtype in _COMMON_DTYPES or not self._avoids_rare_types)

    def _around(self, scope: Scope) -> list[NodeSite]:
        """The node that holds a subgraph, or those that call a function."""
        if scope.holder:
            return [NodeSite(scope.holder.scope, scope.holder.position)]
        return [each for each in self.sites if self.analysis.tree.callee(each.node) is scope]

    def rest(self) -> Model:
        """The model without the nodes that were taken out."""
        if not self.left_out:
            return self.model
        main, inputs = self.analysis.tree.main, list(self.graph.inputs)
        nodes = self._remaining(main, inputs)
        made = {name for node in nodes for name in node.outputs}
        graph = replace(self.graph, nodes=nodes, inputs=inputs)
        graph.outputs = [each for each in self.graph.outputs if each.name in made]
        # A runtime may skip what nothing reads, so what those nodes read becomes an output.
        gone = (site for site in self.sites if site in self.left_out and site.scope is main)
        unread = {name: None for site in gone for name in main.reads[site.position] if name in made}
        self._observe(graph, (name for name in unread if name not in main.output_set))
        return replace(self.model, graph=graph)

    def _remaining(self, scope: Scope, inputs: list[ValueInfo]) -> list[Node]:
        """The nodes of a scope, with those that stand in. It adds their inputs to `inputs`."""
        nodes = []
        for position in run_order(scope).positions:
            site = NodeSite(scope, position)
            if site not in self.left_out:
                nodes.append(self._copies[site])
                for child in scope.children.get(position, ()):
                    self._scopes[child].body.nodes = self._remaining(child, inputs)
                continue
            for name in site.node.outputs:
                consumers = (NodeSite(scope, at) for at in scope.consumers.get(name, ()))
                is_result = not scope.is_main and name in scope.output_set
                if is_result or not self.left_out.issuperset(consumers):
                    given = f"{self._tags[site]}{len(inputs)}"
                    inputs.append(_declared(given, self.fact(scope, name)))
                    nodes.append(Node("Identity", [given], [name], given))
        return nodes

    def _observe(self, graph: Graph, names: Iterable[str]) -> None:
        """Make values outputs. Not every runtime can give every type, but all can give a shape."""
        for name in names:
            fact = self.fact(self.analysis.tree.main, name)
            if fact.kind != TENSOR:
                graph.outputs.append(ValueInfo(name, fact.to_type()))
            elif fact.dtype in _COMMON_DTYPES:
                graph.outputs.append(ValueInfo(name, TensorType(fact.dtype, None)))
            else:
                graph.nodes.append(Node("Shape", [name], [f"{name}@shape"], f"{name}@shape"))
                graph.outputs.append(ValueInfo(f"{name}@shape", TensorType(DType.INT64, None)))

    def beginning(self, whole: Model, count: int) -> Model:
        """The first nodes of the main graph of `rest()`."""
        graph = whole.graph or Graph()
        part = Graph(
            "beginning", graph.nodes[:count], sparse_initializers=graph.sparse_initializers
        )
        scope = ScopeTree(replace(whole, graph=part)).main
        part.inputs = [each for each in graph.inputs if each.name in scope.consumers]
        part.initializers = [each for each in graph.initializers if each.name in scope.consumers]
        self._observe(part, [name for name in scope.producer if name not in scope.consumers])
        return replace(whole, graph=part)

    def giving(self, whole: Model, count: int) -> Model:
        """`rest()` with only its first outputs."""
        graph = whole.graph or Graph()
        return replace(whole, graph=replace(graph, outputs=graph.outputs[:count]))

    def alone(
        self,
        site: NodeSite,
        *,
        open_size: int | None = None,
        dtypes: Mapping[DType, DType] | None = None,
        without: str = "",
    ) -> Model | None:
        """A model of one node, or None if its inputs' types are unknown or it holds other nodes.

        It may get a number for each open size, other element types, or lose an attribute.
        """
        scope, node, dtypes = site.scope, self._copies[site], dtypes or {}
        if site.position in scope.children or scope.tree.callee(node) or scope.function:
            return None
        inputs = [name and f"input{index}" for index, name in enumerate(node.inputs)]
        outputs = [name and f"output{index}" for index, name in enumerate(node.outputs)]
        kept = [each for each in node.attributes if each.name != without]
        graph = Graph("alone", [replace(node, inputs=inputs, outputs=outputs, attributes=kept)])
        for old, new in (pair for pair in zip(node.inputs, inputs, strict=True) if pair[0]):
            if not _is_typed(fact := self.fact(scope, old)):
                return None
            dtype = dtypes.get(fact.dtype, fact.dtype)
            if (constant := self._constant(scope, old, fact, dtype)) is not None:
                graph.initializers.append(replace(constant, name=new))
                continue
            if open_size is not None and fact.shape:
                fact = fact.with_shape([n if isinstance(n, int) else open_size for n in fact.shape])
            graph.inputs.append(_declared(new, fact._replace(dtype=dtype)))
        for old, new in (pair for pair in zip(node.outputs, outputs, strict=True) if pair[0]):
            dtype = self.fact(scope, old).dtype
            declared = TensorType(dtypes.get(dtype, dtype), None) if dtype else None
            graph.outputs.append(ValueInfo(new, declared))
        return replace(
            self.model, graph=graph, functions=[], ir_version=max(self.model.ir_version, 4)
        )

    def _constant(self, scope: Scope, name: str, fact: Fact, dtype: DType) -> Tensor | None:
        stored = self._stored(scope, name)
        if isinstance(stored, Tensor):
            return stored if dtype is fact.dtype else _tensor(stored.numpy(), stored.shape, dtype)
        if fact.values and all(isinstance(each, int | float) for each in fact.values):
            return _tensor(fact.values, fact.shape or (), dtype)
        return None

    def _stored(self, scope: Scope, name: str) -> object:
        """A weight is taken from the copy, since its data lies beside the variants."""
        home = scope.definer(name)
        if home is None or (stored := home.constant(name)) is None:
            return None
        if name in home.producer:
            return self._copies[NodeSite(home, home.producer[name])].get("value", stored)
        return self._scopes[home].initializers[name]


def _is_typed(fact: Fact) -> bool:
    return fact.kind == TENSOR and bool(fact.dtype) and fact.shape is not None


def _declared(name: str, fact: Fact) -> ValueInfo:
    """An open size gets no name, since a formula is none."""
    shape = tuple(size if isinstance(size, int) else None for size in fact.shape or ())
    return ValueInfo(name, TensorType(fact.dtype, shape))


def _tensor(values: object, shape: Sequence[object], dtype: DType) -> Tensor:
    import numpy as np  # It would double the time of asking about a small model.

    sizes = [size for size in shape if isinstance(size, int)]
    with np.errstate(all="ignore"):  # Only the type is on trial.
        return Tensor.from_numpy(np.asarray(values).astype(dtype.numpy()).reshape(sizes))
