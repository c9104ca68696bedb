"""What to say on each node, input and output of a merged model."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from netglass.compare.changes import CHANGED, WeightChange
from netglass.compare.differences import Differences
from netglass.compare.match.pairing import BodyPair
from netglass.compare.report.story import weight_text
from netglass.compare.sides import SampledWeight
from netglass.text import printable


class ChangeMark(NamedTuple):
    kind: str
    """`added`, `removed` or `changed`."""
    lines: tuple[str, ...] = ()
    """What changed, safe to print."""
    former_inputs: tuple[str, ...] = ()
    """The values of the merged model that the node read before, and reads no more."""


class ChangeLines:
    def __init__(self, differences: Differences) -> None:
        self._differences = differences
        self._by_weight: dict[SampledWeight, WeightChange] = {}
        for (before, after), change in differences.weights.changes.items():
            if not differences.is_told_by_node(before, after):
                self._by_weight.setdefault(after, change)

    def of_node(self, pair: BodyPair, position: int) -> tuple[str, ...]:
        """For a matched node, by its position in the second body."""
        difference = self._differences.nodes[pair].get(position)
        lines = [*map(str, difference.own if difference else ()), *self._of_weights(pair, position)]
        return tuple(dict.fromkeys(lines))

    def _of_weights(self, pair: BodyPair, position: int) -> Iterator[str]:
        side = pair.after
        for name in side.nodes[position].inputs if self._by_weight else ():
            if (weight := side.weight_behind(name)) in self._by_weight:
                change = self._by_weight[weight]
                yield printable(f"weight {change.name}: {weight_text(change)}")


def port_marks(differences: Differences, what: str) -> dict[str, ChangeMark]:
    """For the main graph's inputs or outputs, by their names in their own models."""
    marks: dict[str, ChangeMark] = {}
    for change in differences.interface:
        if change.what == what:
            earlier = marks.get(change.name, ChangeMark(CHANGED)).lines
            marks[change.name] = ChangeMark(change.kind, (*earlier, str(change)))
    return marks
