"""Lanes: the axes along which an operator treats each index by itself.

The first axis of a Conv's image is one: each image gives the same result whatever the others are.
Only a lane can hold a batch. An operator that states none is taken to mix along every axis.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from netglass.operators.call import Call, NotKnownError
from netglass.operators.facts import Fact, Shape


class Lane(NamedTuple):
    axes: Mapping[int, int]
    """By position, the inputs whose indices go together, and the axis of each."""
    broadcast: Collection[int] = ()
    """The inputs of which a single index may serve all."""
    shares_scale: bool = False
    """Whether all indices are quantised together, so that each affects the others a little."""


LaneRule: TypeAlias = Callable[[Call], Iterable[Lane]]


def shape_within(fact: Fact) -> Shape | None:
    """A tensor's shape, or that of the tensors in a sequence or an optional."""
    return shape_within(fact.element) if fact.element else fact.shape


def rank_of(call: Call, position: int) -> int:
    if (shape := shape_within(call.input(position))) is None:
        raise NotKnownError
    return len(shape)


def from_the_end(ranks: Mapping[int, int]) -> Iterator[Lane]:
    """Of inputs whose first `rank` axes are broadcast together."""
    for back in range(1, max(ranks.values(), default=0) + 1):
        yield Lane({at: rank - back for at, rank in ranks.items() if rank >= back}, ranks)


def broadcasting(*positions: int) -> LaneRule:
    """Element by element, over those inputs or else all."""

    def lanes(call: Call) -> Iterable[Lane]:
        if call.opset < 7 and not call.node.domain and call.attribute("axis"):
            return (Lane({0: axis}) for axis in range(min(call.integer("axis"), rank_of(call, 0))))
        given = filter(call.has, positions or range(len(call.inputs)))
        return from_the_end({position: rank_of(call, position) for position in given})

    return lanes


def all_but(worked_on: Callable[[Call, int], Iterable[int]], *aligned: int) -> LaneRule:
    """The first input's other axes. `worked_on` gets its rank, and `aligned` inputs share them."""

    def lanes(call: Call) -> Iterable[Lane]:
        rank, given = rank_of(call, 0), [0, *filter(call.has, aligned)]
        mixed = set(worked_on(call, rank))
        return (Lane(dict.fromkeys(given, axis)) for axis in range(rank) if axis not in mixed)

    return lanes


def all_but_axis(default: int | None, *aligned: int) -> LaneRule:
    return all_but(lambda call, rank: [call.axis(rank, default)], *aligned)


def all_but_last(count: int, *aligned: int) -> LaneRule:
    return all_but(lambda call, rank: range(rank - count, rank), *aligned)


def before_axis(default: int) -> LaneRule:
    return all_but(lambda call, rank: range(call.axis(rank, default), rank))


def first_axis(*aligned: int, broadcast: Mapping[int, int] | None = None) -> LaneRule:
    """`broadcast` gives inputs, such as masks, with the rank from which they have that axis."""

    def lanes(call: Call) -> Iterable[Lane]:
        optional = {at: rank for at, rank in (broadcast or {}).items() if call.has(at)}
        stretched = [at for at, rank in optional.items() if rank_of(call, at) >= rank]
        return [Lane(dict.fromkeys([0, *filter(call.has, aligned), *stretched], 0), stretched)]

    return lanes


def sharing_a_scale(rule: LaneRule) -> LaneRule:
    return lambda call: (lane._replace(shares_scale=True) for lane in rule(call))


every_axis = broadcasting(0)
