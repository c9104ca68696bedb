"""Inference as callers see it: sizes in, types out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from netglass.analysis.analysis import Analysis
from netglass.analysis.infer.engine import Conflict
from netglass.model.model import Model
from netglass.model.types import Type
from netglass.operators.facts import TENSOR, UNKNOWN, Fact


class Inference(Mapping[str, Type | None]):
    """The type of each value of the main graph, by name; None if nothing is known of it.

    A dimension is an integer, or a Python expression over the inputs' symbols and `fresh` ones.
    """

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.frame = frame = analysis.main
        self.conflicts: list[Conflict] = list(frame.conflicts)
        self.symbols = analysis.open_symbols
        """The inputs' symbols that were given no size."""
        self.fresh = frame.engine.fresh_names
        """The symbols for sizes that depend on data, or that no rule could work out."""

    def __getitem__(self, name: str) -> Type | None:
        return self.frame.facts[name].to_type()

    def __iter__(self) -> Iterator[str]:
        return iter(self.frame.facts)

    def __len__(self) -> int:
        return len(self.frame.facts)

    def is_known(self, name: str) -> bool:
        """Whether a value's whole shape follows from those of the inputs."""
        return self._follows(self.frame.facts.get(name, UNKNOWN))

    def unknown(self) -> list[str]:
        """The values for which it does not."""
        return self.frame.values_where(lambda fact: not self._follows(fact))

    def _follows(self, fact: Fact) -> bool:
        tensors = [fact] if fact.kind == TENSOR else fact.items or [UNKNOWN]
        return all(
            each.shape is not None and self.fresh.isdisjoint(each.symbols) for each in tensors
        )


def infer(
    model: Model,
    *,
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
) -> Inference:
    """Work out every value's element type and shape. Only tensors of a few elements are read.

    `dims` gives sizes to the inputs' symbols, and `shapes` gives whole inputs their shapes.
    """
    return Inference(Analysis(model, dims, shapes))
