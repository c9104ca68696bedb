"""Which weight of one model is which weight of the other."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable

from netglass.compare.match.pairing import ModelPair, pair_by
from netglass.compare.sides import SampledWeight, WeightPair


class Twins:
    """A weight's place says most about it, and then its name and its values.

    A weight may have several twins, since optimisers merge equal ones and quantisers copy them.
    """

    def __init__(self, models: ModelPair) -> None:
        self.pairs: dict[WeightPair, None] = {}
        self.paired: set[SampledWeight] = set()
        self._weights = models.before.weights(), models.after.weights()
        in_place = [pair for pair, _ in _in_the_same_place(models).most_common()]
        self._join((a, b) for a, b in in_place if (a.name, a.sample) == (b.name, b.sample))
        self._join((a, b) for a, b in in_place if a.name == b.name)
        self._join((a, b) for a, b in in_place if a.sample == b.sample)
        self._join_by(lambda weight: (weight.name, weight.sample))
        self._join(in_place)
        self._join_by(_name, _telling_sample, _name_before_quantizing)
        for a, b in in_place:
            if not self.paired.issuperset((a, b)) and a.tensor.size == b.tensor.size:
                self._add(a, b)
        self._join_by(_unread_sample)
        self.removed, self.added = self._leftovers()

    def _add(self, a: SampledWeight, b: SampledWeight) -> None:
        self.pairs[a, b] = None
        self.paired.update((a, b))

    def _join(self, pairs: Iterable[WeightPair]) -> None:
        for a, b in pairs:
            if a not in self.paired and b not in self.paired:
                self._add(a, b)

    def _join_by(self, *keys: Callable[[SampledWeight], Hashable]) -> None:
        first, second = self._leftovers()
        self._join((first[a], second[b]) for a, b in pair_by(first, second, *keys).items())

    def _leftovers(self) -> tuple[list[SampledWeight], list[SampledWeight]]:
        first, second = ([w for w in each if w not in self.paired] for each in self._weights)
        return first, second


def _in_the_same_place(models: ModelPair) -> Counter[WeightPair]:
    places: Counter[WeightPair] = Counter()
    for pair in models.bodies():
        before, after = pair.before, pair.after
        for old, new in pair.read_together():
            if (a := before.weight_behind(old)) and (b := after.weight_behind(new)):
                places[a, b] += 1
        for old, new in pair.values.items():
            if old in before.weights and new in after.weights:  # Two Constant nodes.
                places[before.weights[old], after.weights[new]] += 1
    return places


def _name(weight: SampledWeight) -> Hashable:
    return weight.name if weight.is_initializer else None


def _name_before_quantizing(weight: SampledWeight) -> Hashable:
    return weight.name.removesuffix("_quantized"), weight.tensor.size


def _telling_sample(weight: SampledWeight) -> Hashable:
    return weight.sample if weight.is_telling else None


def _unread_sample(weight: SampledWeight) -> Hashable:
    """A weight that no node reads has no place to go by."""
    is_unread = weight.name not in weight.side.scope.consumers
    return weight.sample if is_unread and weight.is_initializer else None
