"""The tensors that people ask for by name: initializers and the values of Constant nodes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from netglass.errors import UsageError
from netglass.graph.constants import constants_of
from netglass.model.graph import Graph
from netglass.model.model import Model, checked
from netglass.model.tensor import AnyTensor
from netglass.model.walk import bodies
from netglass.text import printable, quoted, suggestion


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
