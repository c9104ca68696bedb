"""Nodes, graphs and functions. Values go by name, so a broken graph can be held and shown."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import field
from operator import attrgetter
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeAlias

from netglass.model.attribute import Attribute
from netglass.model.part import Part, part
from netglass.model.spelling import Spelling
from netglass.model.tensor import AnyTensor, SparseTensor, Tensor
from netglass.model.types import Type

if TYPE_CHECKING:
    from netglass.model.devices import NodeDeviceConfiguration


DEFAULT_DOMAINS = ("", "ai.onnx")


def canonical_domain(domain: str) -> str:
    """The default domain has two spellings. This gives the empty one."""
    return "" if domain in DEFAULT_DOMAINS else domain


@part
class Opset(Part):
    """An import of one version of a domain's operators."""

    domain: str = ""
    version: int = 0
    spelling: Spelling | None = field(default=None, compare=False)


def opset_versions(opsets: Sequence[Opset]) -> dict[str, int]:
    """The version of each domain. Of duplicate imports the highest counts, as the spec says."""
    versions: dict[str, int] = {}
    for opset in opsets:
        domain = canonical_domain(opset.domain)
        versions[domain] = max(opset.version, versions.get(domain, opset.version))
    return versions


@part
class ValueInfo(Part):
    """What a graph declares about a value."""

    name: str = ""
    type: Type | None = None
    doc_string: str = ""
    metadata: dict[str, str] = field(default_factory=dict)
    exponents: tuple[int, ...] = ()
    """In ESP-DL, a stored integer q means q * 2**e."""
    spelling: Spelling | None = field(default=None, compare=False)


@part
class Node(Part):
    """A call of an operator or function. An input or output named `""` skips an optional slot."""

    op_type: str = ""
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    name: str = ""
    attributes: list[Attribute] = field(default_factory=list)
    metadata: dict[str, str] = field(default_factory=dict)
    domain: str = ""
    overload: str = ""
    doc_string: str = ""
    device_configurations: Sequence[NodeDeviceConfiguration] = ()
    spelling: Spelling | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        """`attributes` may be given as a dict, whose values then tell their types."""
        given: Any = self.attributes
        if type(given) is not list:
            from netglass.model.attribute_values import make_attributes

            self.attributes = make_attributes(given)

    @property
    def op(self) -> str:
        """`Relu`, or outside the default domain, `com.microsoft::Gelu`."""
        return self.op_type if self.domain in DEFAULT_DOMAINS else f"{self.domain}::{self.op_type}"

    @property
    def key(self) -> tuple[str, str, str]:
        """Equal to that of the function that it calls, if it calls one."""
        return canonical_domain(self.domain), self.op_type, self.overload

    def attribute(self, name: str) -> Attribute | None:
        for attribute in self.attributes:
            if attribute.name == name:
                return attribute
        return None

    def get(self, name: str, default: Any = None) -> Any:
        """The value of an attribute, or `default` if the node gives none."""
        attribute = self.attribute(name) if self.attributes else None
        return default if attribute is None or attribute.stored is None else attribute.value

    def __repr__(self) -> str:
        call = f"{', '.join(self.outputs)} = {self.op}({', '.join(self.inputs)})"
        return f"<Node {self.name!r}: {call}>" if self.name else f"<Node {call}>"


class NodeRun(ABC):
    """Consecutive nodes that are still bytes. It never changes, so copies of a model share it."""

    templates: list[Node]
    """For each node, one with its operator and attributes. None has a subgraph or external data."""

    @abstractmethod
    def nodes(self) -> list[Node]:
        """New ones at each call."""

    @abstractmethod
    def may_mention(self, name: str) -> bool:
        """False if no node has this name, or a value of it."""


def nodes_from(stored: Iterable[Node | NodeRun]) -> list[Node]:
    nodes: list[Node] = []
    for each in stored:
        nodes += each.nodes() if isinstance(each, NodeRun) else [each]
    return nodes


_MAKING_NODES = Lock()


@part
class QuantizationAnnotation(Part):
    """Names the tensors that hold a tensor's scale and zero point."""

    tensor_name: str = ""
    parameters: dict[str, str] = field(default_factory=dict)
    spelling: Spelling | None = field(default=None, compare=False)


@part
class Graph(Part):
    """Nodes, with the values that enter and leave them."""

    name: str = ""
    nodes: list[Node] = field(default_factory=list)
    inputs: list[ValueInfo] = field(default_factory=list)
    outputs: list[ValueInfo] = field(default_factory=list)
    initializers: list[Tensor] = field(default_factory=list)
    sparse_initializers: list[SparseTensor] = field(default_factory=list)
    value_info: list[ValueInfo] = field(default_factory=list)
    quantization_annotations: list[QuantizationAnnotation] = field(default_factory=list)
    doc_string: str = ""
    metadata: dict[str, str] = field(default_factory=dict)
    test_inputs: list[Tensor] = field(default_factory=list)
    """ESP-DL's test vectors: the inputs of one recorded run."""
    test_outputs: list[Tensor] = field(default_factory=list)
    spelling: Spelling | None = field(default=None, compare=False)
    _deferred: Sequence[Node | NodeRun] = field(default=(), init=False, compare=False)

    def defer_nodes(self, stored: Sequence[Node | NodeRun]) -> None:
        """Have `nodes` made from these when it is first asked for."""
        self._deferred = stored
        del self.nodes

    @property
    def deferred_nodes(self) -> Sequence[Node | NodeRun]:
        """Empty once `nodes` has been read or set."""
        deferred = self._deferred
        try:
            object.__getattribute__(self, "nodes")
        except AttributeError:
            return deferred
        return ()

    if not TYPE_CHECKING:  # Or mypy would take any name for an attribute.

        def __getattr__(self, name: str) -> Any:
            if name == "nodes":
                with _MAKING_NODES:
                    if deferred := self.deferred_nodes:
                        self.nodes, self._deferred = nodes_from(deferred), ()
            return object.__getattribute__(self, name)

    @property
    def weights(self) -> list[AnyTensor]:
        """The initializers, dense and sparse."""
        return [*self.initializers, *self.sparse_initializers]

    @property
    def required_inputs(self) -> list[ValueInfo]:
        """The inputs that a caller must feed: those that are not initializers too."""
        names = {value.name for value in self.inputs}
        initialized = names.intersection(map(attrgetter("name"), self.weights))
        return [value for value in self.inputs if value.name not in initialized]

    def __repr__(self) -> str:
        counts = f"{len(node_templates(self)):,} nodes, {len(self.initializers):,} initializers"
        return f"<Graph {self.name!r}: {counts}>"


@part
class Function(Part):
    """An operator that the model defines. Its body sees no outer values."""

    name: str = ""
    domain: str = ""
    overload: str = ""
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    attribute_names: list[str] = field(default_factory=list)
    """The attributes that have no default."""
    attribute_defaults: list[Attribute] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    opsets: list[Opset] = field(default_factory=list)
    value_info: list[ValueInfo] = field(default_factory=list)
    doc_string: str = ""
    metadata: dict[str, str] = field(default_factory=dict)
    spelling: Spelling | None = field(default=None, compare=False)

    @property
    def key(self) -> tuple[str, str, str]:
        """The domain, operator type and overload of the nodes that call it."""
        return canonical_domain(self.domain), self.name, self.overload

    def __repr__(self) -> str:
        return f"<Function {self.domain}::{self.name}: {len(self.nodes):,} nodes>"


Body: TypeAlias = Graph | Function
"""Whatever holds nodes."""


def node_templates(body: Body) -> list[Node]:
    """For each node, one with its operator and attributes, to be looked at and not changed.

    That is quicker than asking for nodes which are not made yet.
    """
    if not isinstance(body, Graph) or not (deferred := body.deferred_nodes):
        return body.nodes
    templates: list[Node] = []
    for each in deferred:
        templates += each.templates if isinstance(each, NodeRun) else [each]
    return templates
