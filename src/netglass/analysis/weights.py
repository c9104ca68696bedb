"""The tensors that people ask for by name: initializers and the values of Constant nodes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from netglass.errors import UsageError
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.dtypes import DType
from netglass.model.graph import DEFAULT_DOMAINS, Body, Graph, Node
from netglass.model.model import Model, checked
from netglass.model.tensor import AnyTensor, SparseTensor, Tensor
from netglass.model.walk import bodies
from netglass.text import printable, quoted, suggestion
from netglass.wire.scalars import FLOAT, INT64, Run


def constant_value(node: Node) -> AnyTensor | None:
    """The value of a Constant node as a tensor, whichever attribute holds it."""
    if node.op_type != "Constant" or node.domain not in DEFAULT_DOMAINS or not node.attributes:
        return None
    attribute = node.attributes[0]
    if attribute.stored is None or isinstance(attribute.stored, (Tensor, SparseTensor)):
        return attribute.stored
    return attribute_tensor(attribute)


def attribute_tensor(attribute: Attribute) -> Tensor | None:
    """Its numbers or strings, if it holds those."""
    kind, items = attribute.type, attribute.items
    shape = (len(items),) if kind.is_list else ()
    if kind.item is AttributeType.FLOAT:
        return Tensor("", DType.FLOAT32, shape, FLOAT.pack(items))
    if kind.item is AttributeType.INT:
        return Tensor("", DType.INT64, shape, None, {"int64_data": Run.of(INT64, items)})
    if kind.item is AttributeType.STRING:
        return Tensor("", DType.STRING, shape, None, {"string_data": items})
    return None


def constants_of(body: Body) -> Iterator[tuple[str, AnyTensor]]:
    """The values of a body's own Constant nodes, under the names of their outputs."""
    for node in body.nodes:
        if node.op_type == "Constant" and (value := constant_value(node)) is not None:
            yield node.outputs[0] if node.outputs else "", value


def named_tensors(
    model: Model, *, constants: bool = False, vectors: bool = False
) -> dict[str, AnyTensor]:
    """The initializers of all graphs by name, and with `constants` the Constant nodes' values.

    With `vectors`, ESP-DL's test vectors come too. Sibling subgraphs may reuse a name: the
    second tensor then goes by `name#2`.
    """
    checked(model)
    everywhere = bodies(model)
    graphs = [body for body in everywhere if isinstance(body, Graph)]
    found = [(weight.name, weight) for graph in graphs for weight in graph.weights]
    if constants:
        found += [constant for body in everywhere for constant in constants_of(body)]
    if vectors:
        found += [(each.name, each) for g in graphs for each in (*g.test_inputs, *g.test_outputs)]
    return with_distinct_names(found)


def with_distinct_names(tensors: Iterable[tuple[str, AnyTensor]]) -> dict[str, AnyTensor]:
    named: dict[str, AnyTensor] = {}
    uses: dict[str, int] = {}
    for name, tensor in tensors:
        distinct = name
        while distinct in named:
            uses[name] = uses.get(name, 1) + 1
            distinct = f"{name}#{uses[name]}"
        named[distinct] = tensor
    return named


def find_tensor(
    tensors: Mapping[str, AnyTensor],
    name: str,
    otherwise: str = "leave the name out to list the tensors",
) -> tuple[str, AnyTensor]:
    """Look a tensor up by its name, or by its name as printed with escapes."""
    if name in tensors:
        return name, tensors[name]
    for candidate, tensor in tensors.items():
        if printable(candidate) == printable(name):
            return candidate, tensor
    advice = suggestion(name, tensors) or otherwise
    raise UsageError(f"there is no tensor named {quoted(name)}", help=advice)
