"""Comparing two models, as callers see it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from netglass.compare.changes import NodeChange
from netglass.compare.differences import Differences
from netglass.compare.report.story import headline, story
from netglass.compare.structure.nodes import INPUT
from netglass.errors import UsageError
from netglass.model.model import Model, checked
from netglass.run.distance import Tolerance

if TYPE_CHECKING:
    from netglass.compare.run.results import RunComparison
    from netglass.run.feeds import Given

Samples: TypeAlias = "Given | list[Given] | tuple[Given, ...] | None"
"""The inputs of one run, or of several."""


class RunRequest(NamedTuple):
    """The keywords of `diff` that concern running."""

    run: bool = True
    inputs: Samples = None
    dims: Mapping[str, int] | None = None
    shapes: Mapping[str, Sequence[int]] | None = None
    seed: int = 0
    atol: float | None = None
    rtol: float | None = None
    min_snr: float | None = None
    target: str | None = None
    timeout: float | None = None

    @property
    def is_gate(self) -> bool:
        return (self.atol, self.rtol, self.min_snr) != (None, None, None)

    @property
    def tolerance(self) -> Tolerance | None:
        if self.atol is None and self.rtol is None:
            return None
        return Tolerance(self.atol or 0.0, self.rtol or 0.0)

    def validate(self) -> None:
        if not all(0 <= each < math.inf for each in self.tolerance or ()):
            raise UsageError("a tolerance must be a finite number, 0 or more", help="try 1e-4")
        if not math.isfinite(self.min_snr or 0):
            raise UsageError("the lowest SNR must be a finite number of dB", help="try 40")


class Diff:
    """What differs between two models. `str` tells it in a few sentences."""

    def __init__(self, differences: Differences) -> None:
        self.differences = differences
        """Internal: where in the models each difference is."""
        self.run: RunComparison | None = None
        self.interface = differences.interface
        self.properties = differences.properties
        self.added: list[NodeChange] = []
        self.removed: list[NodeChange] = []
        self.changed: list[NodeChange] = []
        self.rewired: list[NodeChange] = []
        """All nodes that read other values, also where an added or removed node is the cause."""
        self._list_nodes()
        self.renamed = list(differences.renames())
        self.reordered = differences.is_reordered()
        changes, twins = differences.weights.changes, differences.twins
        self.weights = [c for pair, c in changes.items() if not differences.is_told_by_node(*pair)]
        """Those that differ, worst first."""
        self.added_weights = [weight.name for weight in twins.added if weight.is_initializer]
        self.removed_weights = [weight.name for weight in twins.removed if weight.is_initializer]
        self.unreadable_weights = differences.weights.unreadable

    def _list_nodes(self) -> None:
        for pair, differences in self.differences.nodes.items():
            before, after = pair.before, pair.after
            self.added += (
                NodeChange(after.scope.node_id(b), after.nodes[b].op) for b in pair.added()
            )
            self.removed += (
                NodeChange(before.scope.node_id(a), before.nodes[a].op) for a in pair.removed()
            )
            for b, (own, rerouted) in differences.items():
                name, op = after.scope.node_id(b), after.nodes[b].op
                if own:
                    self.changed.append(NodeChange(name, op, own))
                if inputs := (*(each for each in own if each.what == INPUT), *rerouted):
                    self.rewired.append(NodeChange(name, op, inputs))

    def run_both(self, request: RunRequest) -> None:
        """Fills in `run`, if the request asks for anything."""
        request.validate()
        inputs, dims, shapes = request.inputs, request.dims, request.shapes
        if not (request.run or request.is_gate or inputs or dims or shapes):
            return
        from netglass.analysis.infer.inputs import checked_sizes
        from netglass.compare.run.running import Gate, compare_runs
        from netglass.run.child import time_limit
        from netglass.run.feeds import FeedOptions

        sizes = checked_sizes(dims, shapes)
        samples = inputs if isinstance(inputs, list | tuple) else [inputs]
        options = [FeedOptions(each, *sizes, request.seed) for each in samples or [None]]
        gate, is_changed = Gate(request.tolerance, request.min_snr), not self.only_renamed
        with time_limit(request.timeout):
            self.run = compare_runs(
                self.differences, options, gate, request.target, is_any_changed=is_changed
            )

    @property
    def only_renamed(self) -> bool:
        """Whether nothing differs but inner names and the order of nodes, if even those."""
        nodes = self.added, self.removed, self.changed, self.rewired
        weights = self.weights, self.added_weights, self.removed_weights, self.unreadable_weights
        return not any((self.interface, self.properties, *nodes, *weights))

    @property
    def identical(self) -> bool:
        """Whether the content is equal, however it is stored."""
        return self.only_renamed and not self.renamed and not self.reordered

    def to_dict(self) -> dict[str, Any]:
        return {
            "identical": self.identical,
            "only_renamed": self.only_renamed,
            "interface": [change.to_dict() for change in self.interface],
            "properties": [change.to_dict() for change in self.properties],
            "nodes": {
                "added": [node.name for node in self.added],
                "removed": [node.name for node in self.removed],
                "changed": [node.to_dict() for node in self.changed],
                "rewired": [node.to_dict() for node in self.rewired],
            },
            "renamed": [
                {"what": each.what, "before": each.before, "after": each.after}
                for each in self.renamed
            ],
            "reordered": self.reordered,
            "weights_read": self.differences.read_weights,
            "weights": [change.to_dict() for change in self.weights],
            "added_weights": self.added_weights,
            "removed_weights": self.removed_weights,
            "unreadable_weights": {name: e.detail for name, e in self.unreadable_weights.items()},
            "run": self.run and self.run.to_dict(),
        }

    def __str__(self) -> str:
        lines = [headline(self)]
        for title, sentences in story(self).items():
            lines += ["", title, *(f"  {sentence}" for sentence in sentences)]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<Diff: {headline(self)}>"


def diff(
    before: Model,
    after: Model,
    *,
    weights: bool = True,
    run: bool = False,
    inputs: Samples = None,
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    seed: int = 0,
    atol: float | None = None,
    rtol: float | None = None,
    min_snr: float | None = None,
    target: str | None = None,
    timeout: float | None = None,
) -> Diff:
    """Compare two models. It reads all their weights, a block at a time, unless `weights` is False.

    With `run`, which `inputs`, `dims`, `shapes`, a tolerance and `min_snr` imply, both run on the
    same inputs.
    """
    found = Diff(Differences(checked(before), checked(after), read_weights=weights))
    found.run_both(
        RunRequest(run, inputs, dims, shapes, seed, atol, rtol, min_snr, target, timeout)
    )
    return found
