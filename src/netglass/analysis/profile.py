"""Where a model's compute and memory go."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from netglass.analysis.analysis import Analysis
from netglass.analysis.cost import Cost, FrameCosts, activation_bytes, total_cost
from netglass.analysis.infer.inference import Inference
from netglass.analysis.parameters import ParameterNotes
from netglass.analysis.summary import describe_value
from netglass.graph.modules import Module

_Key = TypeVar("_Key", bound=Hashable)


class NodeProfile(NamedTuple):
    name: str
    op: str
    scope: Module
    cost: Cost
    outputs: list[str]


class NodeColumns(NamedTuple):
    """The fields of all NodeProfiles. Sums over these need no object for each node."""

    names: list[str]
    ops: list[str]
    scopes: list[Module]
    costs: list[Cost]
    outputs: list[tuple[str, ...]]

    def row(self, position: int) -> NodeProfile:
        name, op, scope, cost, outputs = self
        named = list(filter(None, outputs[position]))
        return NodeProfile(name[position], op[position], scope[position], cost[position], named)


@dataclass(frozen=True)
class Profile:
    """What `netglass profile` shows. A total is None if a part of it is unknown."""

    columns: NodeColumns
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

    @cached_property
    def nodes(self) -> list[NodeProfile]:
        return list(map(self.columns.row, range(len(self.columns.names))))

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
        return _grouped(zip(self.columns.ops, self.columns.costs, strict=True))

    def by_scope(self, depth: int | None = None) -> dict[str, Cost]:
        """Scopes of one depth, which share no node; or without a depth, those of every depth."""
        modules = [module[:depth] for module in self.columns.scopes]
        leaves = _grouped(zip(modules, self.columns.costs, strict=True))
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
    ops = [node.op if node.domain else node.op_type for node in scope.nodes]
    outputs = [tuple(node.outputs) for node in scope.nodes]
    columns = NodeColumns(scope.node_ids(), ops, costs.main.modules, costs.main.nodes, outputs)
    peak = _peak(costs.main)
    return Profile(
        columns=columns,
        total=costs.total,
        parameter_notes=costs.parameter_notes,
        macs_formula=costs.macs_formula,
        peak_activation_bytes=peak.bytes if peak.is_exact else None,
        peak_node=columns.names[peak.position] if scope.nodes else None,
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
    facts, consumers, outputs = frame.facts, scope.consumers, scope.output_set
    fed = [(name, 0) for name in scope.given if name not in scope.initializers]
    made = (pair for pair in scope.producer.items() if pair[1] not in costs.prepared)
    for name, born in itertools.chain(fed, made):
        if size := sizes[id(facts[name])]:
            dies = last if name in outputs else consumers.get(name, (0,))[-1]
            changes[born] += size
            changes[(dies if dies > born else born) + 1] -= size
        elif size is None:
            is_exact = False
    alive = list(itertools.accumulate(changes[:-1]))
    return _Peak(most := max(alive), alive.index(most), is_exact)


def _grouped(costs: Iterable[tuple[_Key, Cost]]) -> dict[_Key, Cost]:
    groups: defaultdict[_Key, list[Cost]] = defaultdict(list)
    for key, cost in costs:
        groups[key].append(cost)
    return {key: total_cost(group) for key, group in groups.items()}
