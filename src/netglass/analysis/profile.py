"""Where a model's compute and memory go."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from netglass.analysis.infer.inference import Inference, infer
from netglass.analysis.macs import node_macs
from netglass.analysis.naming import DEEPEST_SCOPE, node_ids, node_name_uses, scopes_in
from netglass.analysis.prepared import weight_nodes
from netglass.analysis.summary import describe_value, parameter_count
from netglass.model.graph import Graph, Node
from netglass.model.index import GraphIndex, output_names
from netglass.model.model import Model
from netglass.model.tensor import AnyTensor
from netglass.model.walk import bodies, subgraphs, walk_body
from netglass.operators.facts import SEQUENCE, TENSOR, Fact
from netglass.operators.sizes import Expr, Size, total


class Cost(NamedTuple):
    """Of one node or of several. A figure is None if it is not known for all of them."""

    nodes: int
    macs: int | None
    parameters: int
    weight_bytes: int
    activation_bytes: int | None


class NodeProfile(NamedTuple):
    name: str
    op: str
    scope: tuple[str, ...]
    cost: Cost
    outputs: list[str]


@dataclass(frozen=True)
class Profile:
    """What `netglass profile` shows. A total is None if a part of it is unknown."""

    nodes: list[NodeProfile]
    parameters: int
    weight_bytes: int
    macs: int | None
    macs_formula: str | None
    """The MACs over the inputs' symbols, if they follow from those."""
    peak_activation_bytes: int | None
    peak_node: str | None
    known_peak_bytes: int
    """The peak over only the values whose size is known. It occurs at `peak_node`."""
    unknown: list[str]
    """The values whose shapes don't follow from the inputs'."""
    inference: Inference

    @property
    def known_macs(self) -> int:
        return sum(node.cost.macs or 0 for node in self.nodes)

    def by_op(self) -> dict[str, Cost]:
        return _grouped((node.op, node.cost) for node in self.nodes)

    def by_scope(self, depth: int | None = None) -> dict[str, Cost]:
        """Scopes of one depth, which share no node; or without a depth, those of every depth."""
        leaves = _grouped((node.scope, node.cost) for node in self.nodes)
        return _grouped(
            ("/".join(scope[:length]), cost)
            for scope, cost in leaves.items()
            for length in (range(1, len(scope) + 1) if depth is None else [depth])
        )

    def to_dict(self) -> dict[str, Any]:
        """With the keys of `netglass profile --json`."""
        plain = (
            "parameters weight_bytes macs macs_formula known_macs peak_activation_bytes peak_node"
        )
        return {key: getattr(self, key) for key in plain.split()} | {
            "missing_dims": self.inference.symbols,
            "unknown": self.unknown,
            "conflicts": [conflict._asdict() for conflict in self.inference.conflicts],
            "ops": {op: cost._asdict() for op, cost in self.by_op().items()},
            "scopes": {scope: cost._asdict() for scope, cost in self.by_scope().items()},
            "nodes": list(map(self._describe, self.nodes)),
        }

    def _describe(self, node: NodeProfile) -> dict[str, Any]:
        figures = dict(zip(Cost._fields[1:], node.cost[1:], strict=True))
        outputs = [describe_value(name, self.inference.get(name)) for name in node.outputs]
        return {"name": node.name, "op": node.op, **figures, "outputs": outputs}


def profile(
    model: Model,
    *,
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
) -> Profile:
    """MACs, parameters and memory for each node of the main graph, with sizes as for `infer`."""
    inference = infer(model, dims=dims, shapes=shapes)
    graph, frame = model.graph or Graph(), inference.frame
    index, unclaimed = GraphIndex(graph), {weight.name: weight for weight in graph.weights}
    constant = set(unclaimed).union(*(graph.nodes[at].outputs for at in weight_nodes(graph)))
    sizes = {
        name: activation_bytes(fact) for name, fact in frame.facts.items() if name not in constant
    }
    macs = [node_macs(frame, position) for position in range(len(graph.nodes))]
    nodes, ids = [], node_ids(graph, "graph", node_name_uses(model))
    for node, name, scope, reads, count in zip(
        graph.nodes, ids, scopes_in(graph), index.reads, macs, strict=True
    ):
        outputs, weights = list(filter(None, node.outputs)), _claim(node, reads, unclaimed)
        cost = Cost(
            1,
            count if isinstance(count, int) else None,
            sum(map(parameter_count, weights)),
            sum([weight.nbytes for weight in weights]),
            known_sum([sizes.get(output, 0) for output in outputs]),
        )
        nodes.append(NodeProfile(name, node.op, scope[:DEEPEST_SCOPE], cost, outputs))
    peak, peak_position = _peak(graph, index, sizes)
    weights = [each for body in bodies(model) if isinstance(body, Graph) for each in body.weights]
    return Profile(
        nodes=nodes,
        parameters=sum(map(parameter_count, weights)),
        weight_bytes=sum(weight.nbytes for weight in weights),
        macs=known_sum([node.cost.macs for node in nodes]),
        macs_formula=_formula(macs, inference),
        peak_activation_bytes=None if None in sizes.values() else peak,
        peak_node=nodes[peak_position].name if nodes else None,
        known_peak_bytes=peak,
        unknown=[name for name in frame.facts if not inference.is_known(name)],
        inference=inference,
    )


def _claim(node: Node, reads: list[str], unclaimed: dict[str, AnyTensor]) -> list[AnyTensor]:
    """The weights that this node is the first to use, and those in its subgraphs."""
    weights = [unclaimed.pop(name) for name in reads if name in unclaimed]
    if node.attributes:
        table = node.get("lut")  # ESP-DL names a look-up table in an attribute.
        if isinstance(table, bytes) and (name := table.decode(errors="replace")) in unclaimed:
            weights.append(unclaimed.pop(name))
        for _, _, graph in subgraphs(node):
            inner = (visit.body for visit in walk_body(graph))
            weights += [each for body in inner if isinstance(body, Graph) for each in body.weights]
    return weights


def activation_bytes(fact: Fact) -> int | None:
    if fact.kind == SEQUENCE and fact.items is not None:
        return known_sum(list(map(activation_bytes, fact.items)))
    if fact.kind != TENSOR or fact.shape is None or not fact.dtype.bits:
        return None
    count = 1
    for size in fact.shape:
        if not isinstance(size, int):
            return None
        count *= size
    return fact.dtype.byte_size(count)


def _peak(graph: Graph, index: GraphIndex, sizes: dict[str, int | None]) -> tuple[int, int]:
    """The most bytes alive at once, and the position of the first node at which they are."""
    last, outputs = max(len(graph.nodes) - 1, 0), set(output_names(graph))
    changes = [0] * (last + 2)
    for name, size in sizes.items():
        born = index.producer.get(name, 0)
        dies = last if name in outputs else max(born, index.consumers.get(name, [born])[-1])
        changes[born] += size or 0
        changes[dies + 1] -= size or 0
    alive = list(itertools.accumulate(changes[:-1]))
    return max(alive), alive.index(max(alive))


def _formula(macs: list[Size | None], inference: Inference) -> str | None:
    try:
        whole = None if None in macs else total(count for count in macs if count)
    except OverflowError:
        return None
    depends_on_data = isinstance(whole, Expr) and not inference.fresh.isdisjoint(whole.symbols)
    return None if whole is None or depends_on_data else str(whole)


def known_sum(figures: Sequence[Any]) -> int | None:
    """None if any of the figures is."""
    return None if None in figures else sum(figures)


def _grouped(costs: Iterable[tuple[Any, Cost]]) -> dict[Any, Cost]:
    groups: dict[Any, list[Cost]] = {}
    for key, cost in costs:
        groups.setdefault(key, []).append(cost)
    return {
        key: Cost._make(map(known_sum, zip(*group, strict=True))) for key, group in groups.items()
    }
