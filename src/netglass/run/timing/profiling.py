"""`ng.profile`: a model's cost, and on request its measured time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from netglass.analysis.analysis import Analysis
from netglass.analysis.profile import Profile, profile_of, scope_names
from netglass.model.model import Model, checked
from netglass.model.types import format_shape
from netglass.text import listing

if TYPE_CHECKING:
    from netglass.run.feeds import Given
    from netglass.run.timing.measuring import Measurement


@dataclass(frozen=True)
class MeasuredProfile(Profile):
    """Times are in microseconds, for one run."""

    measured: Measurement

    def inputs_text(self) -> str:
        shapes = self.inference.analysis.shapes.items()
        return listing([f"{name} {format_shape(each)}" for name, each in shapes], most=3) or "none"

    def time_by_node(self) -> dict[str, float]:
        main, times = self.inference.analysis.tree.main, self.measured.times.of
        return {node.name: times.get((main, at), 0) for at, node in enumerate(self.nodes)}

    def kernels_by_node(self) -> dict[str, list[str]]:
        """The operators that ran for a node, where that is not just its own."""
        kernels = self.measured.times.kernels.items()
        return {scope.node_id(position): ops for (scope, position), ops in kernels}

    def time_by_op(self) -> dict[str, float]:
        return self._summed([[node.op] for node in self.nodes])

    def time_by_scope(self, depth: int | None = None) -> dict[str, float]:
        """With the keys of `by_scope`."""
        return self._summed([scope_names(node.scope, depth) for node in self.nodes])

    def _summed(self, keys: list[list[str]]) -> dict[str, float]:
        totals: dict[str, float] = {}
        for names, time in zip(keys, self.time_by_node().values(), strict=True):
            totals.update({name: totals.get(name, 0) + time for name in names})
        return totals

    def to_dict(self) -> dict[str, Any]:
        data, kernels = super().to_dict(), self.kernels_by_node()
        for key, times in (("ops", self.time_by_op()), ("scopes", self.time_by_scope())):
            for name, time in times.items():
                data[key][name]["microseconds"] = time
        for node, time in zip(data["nodes"], self.time_by_node().values(), strict=True):
            node |= {"microseconds": time, "kernels": kernels.get(node["name"], [])}
        nested = [
            {"name": scope.node_id(at), "op": scope.nodes[at].op, "microseconds": time}
            for (scope, at), time in self.measured.times.of.items()
            if not scope.is_main
        ]
        return data | {"measured": self.measured.to_dict() | {"nested_nodes": nested}}


def profile(
    model: Model,
    *,
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    measure: bool = False,
    inputs: Given | None = None,
    provider: str | None = None,
    repeats: int | None = None,
    timeout: float | None = None,
) -> Profile:
    """MACs, parameters and memory for each node of the main graph, with sizes as for `infer`.

    With `measure`, which `inputs`, `provider` and `repeats` imply, it is a MeasuredProfile, at the
    sizes of the inputs that the model ran on.
    """
    if not measure and inputs is None and provider is None and repeats is None:
        return profile_of(Analysis(model, dims, shapes))
    from netglass.run.child import time_limit
    from netglass.run.feeds import make_feeds, shapes_of
    from netglass.run.timing.measuring import measure_time

    feeds = make_feeds(checked(model), given=inputs, dims=dims, shapes=shapes)
    analysis = Analysis(model, shapes=shapes_of(feeds))
    with time_limit(timeout):
        measured = measure_time(analysis, feeds, provider=provider, repeats=repeats)
    return MeasuredProfile(**vars(profile_of(analysis)), measured=measured)
