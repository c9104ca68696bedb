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
        leaves = _grouped((node.scope, node.cost) for node in self.nodes)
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
    nodes = [
        NodeProfile(scope.node_id(at), node.op, module, cost, list(filter(None, node.outputs)))
        for at, (node, module, cost) in enumerate(
            zip(scope.nodes, modules_in(scope), costs.main.nodes, strict=True)
        )
    ]
    sizes = _activations(costs.main)
    peak, peak_position = _peak(costs.main, sizes)
    return Profile(
        nodes=nodes,
        total=costs.total,
        parameter_notes=costs.parameter_notes,
        macs_formula=costs.macs_formula,
        peak_activation_bytes=None if None in sizes.values() else peak,
        peak_node=nodes[peak_position].name if nodes else None,
        known_peak_bytes=peak,
        unknown=[name for name in inference if not inference.is_known(name)],
        inference=inference,
    )


def _activations(costs: FrameCosts) -> dict[str, int | None]:
    """The bytes of each value that is no weight."""
    scope, facts = costs.frame.scope, costs.frame.facts
    weights = set(scope.initializers).union(*(scope.nodes[at].outputs for at in costs.prepared))
    return {name: activation_bytes(fact) for name, fact in facts.items() if name not in weights}


def _peak(costs: FrameCosts, sizes: dict[str, int | None]) -> tuple[int, int]:
    """The most bytes alive at once, and the position of the first node at which they are."""
    scope = costs.frame.scope
    last = max(len(scope.nodes) - 1, 0)
    changes = [0] * (last + 2)
    for name, size in sizes.items():
        born = scope.producer.get(name, 0)
        dies = last if name in scope.output_set else max([born, *scope.consumers.get(name, ())])
        changes[born] += size or 0
        changes[dies + 1] -= size or 0
    alive = list(itertools.accumulate(changes[:-1]))
    return max(alive), alive.index(max(alive))


def _grouped(costs: Iterable[tuple[_Key, Cost]]) -> dict[_Key, Cost]:
    groups: dict[_Key, list[Cost]] = {}
    for key, cost in costs:
        groups.setdefault(key, []).append(cost)
    return {key: total_cost(group) for key, group in groups.items()}
