"""Where a model's compute and memory go."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from netglass.analysis.analysis import Analysis
from netglass.analysis.cost import Cost, FrameCosts, activation_bytes, total_cost
from netglass.analysis.infer.inference import Inference
from netglass.analysis.parameters import ParameterNotes
from netglass.analysis.summary import describe_value
from netglass.graph.modules import Module, modules_in

_Key = TypeVar("_Key", bound=Hashable)


class NodeProfile(NamedTuple):
    name: str
    op: str
    scope: Module
    cost: Cost
    outputs: list[str]


@dataclass(frozen=True)
class Profile:
    """What `netglass profile` shows. A total is None if a part of it is unknown."""

    nodes: list[NodeProfile]
    total: Cost
    parameter_notes: ParameterNotes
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
    def parameters(self) -> int:
        return self.total.parameters

    @property
    def weight_bytes(self) -> int:
        return self.total.weight_bytes

    @property
    def macs(self) -> int | None:
        return self.total.macs

    @property
    def known_macs(self) -> int:
        return self.total.known_macs

    def by_op(self) -> dict[str, Cost]:
        return _grouped((node.op, node.cost) for node in self.nodes)

    def by_scope(self, depth: int | None = None) -> dict[str, Cost]:
        """Scopes of one depth, which share no node; or without a depth, those of every depth."""
        leaves = _grouped((node.scope[:depth], node.cost) for node in self.nodes)
        named = ((n, cost) for scope, cost in leaves.items() for n in scope_names(scope, depth))
        return _grouped(named)

    def to_dict(self) -> dict[str, Any]:
        """With the keys of `netglass profile --json`."""
        plain = (
            "parameters weight_bytes macs macs_formula known_macs peak_activation_bytes peak_node"
        )
        return {
            **{key: getattr(self, key) for key in plain.split()},
            **self.parameter_notes.to_dict(self.parameters),
            "missing_dims": self.inference.symbols,
            "unknown": self.unknown,
            "conflicts": [conflict._asdict() for conflict in self.inference.conflicts],
            "ops": {op: cost.to_dict() for op, cost in self.by_op().items()},
            "scopes": {scope: cost.to_dict() for scope, cost in self.by_scope().items()},
            "nodes": list(map(self._describe, self.nodes)),
        }

    def _describe(self, node: NodeProfile) -> dict[str, Any]:
        outputs = [describe_value(name, self.inference.get(name)) for name in node.outputs]
        return {"name": node.name, "op": node.op, **node.cost.figures(), "outputs": outputs}


def scope_names(module: Module, depth: int | None) -> list[str]:
    """The one at a depth, or without a depth, those of every depth."""
    lengths = range(1, len(module) + 1) if depth is None else [depth]
    return ["/".join(module[:length]) for length in lengths]


def profile_of(analysis: Analysis) -> Profile:
    scope, costs, inference = analysis.tree.main, analysis.costs, Inference(analysis)
    ops = [node.op for node in scope.nodes]
    outputs = [list(filter(None, node.outputs)) for node in scope.nodes]
    columns = scope.node_ids(), ops, modules_in(scope), costs.main.nodes, outputs
    nodes = list(map(NodeProfile, *columns))
    peak = _peak(costs.main)
    return Profile(
        nodes=nodes,
        total=costs.total,
        parameter_notes=costs.parameter_notes,
        macs_formula=costs.macs_formula,
        peak_activation_bytes=peak.bytes if peak.is_exact else None,
        peak_node=nodes[peak.position].name if nodes else None,
        known_peak_bytes=peak.bytes,
        unknown=inference.unknown(),
        inference=inference,
    )


class _Peak(NamedTuple):
    bytes: int
    position: int
    """Of the first node at which that many are alive."""
    is_exact: bool


def _peak(costs: FrameCosts) -> _Peak:
    """Over the values that are no weights."""
    frame, scope = costs.frame, costs.frame.scope
    sizes = {id(fact): activation_bytes(fact) for fact in frame.distinct_facts}
    last, is_exact = max(len(scope.nodes) - 1, 0), True
    changes = [0] * (last + 2)
    fed = [(name, -1) for name in scope.given if name not in scope.initializers]
    for name, born in itertools.chain(fed, scope.producer.items()):
        if born in costs.prepared:
            continue
        if size := sizes[id(frame.facts[name])]:
            dies = last if name in scope.output_set else max(scope.consumers.get(name, [0]))
            changes[max(born, 0)] += size
            changes[max(born, dies) + 1] -= size
        elif size is None:
            is_exact = False
    alive = list(itertools.accumulate(changes[:-1]))
    return _Peak(most := max(alive), alive.index(most), is_exact)


def _grouped(costs: Iterable[tuple[_Key, Cost]]) -> dict[_Key, Cost]:
    groups: dict[_Key, list[Cost]] = {}
    for key, cost in costs:
        groups.setdefault(key, []).append(cost)
    return {key: total_cost(group) for key, group in groups.items()}
