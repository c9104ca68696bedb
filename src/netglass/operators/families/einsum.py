"""Einsum, and the reading of its equation."""

from __future__ import annotations

from collections.abc import Iterator
from string import ascii_letters

from netglass.operators.call import Call, Result
from netglass.operators.categories import Category
from netglass.operators.demands import require
from netglass.operators.entry import define
from netglass.operators.facts import Shape
from netglass.operators.lanes import Lane, from_the_end, rank_of
from netglass.operators.shapes import all_known, broadcast
from netglass.operators.sizes import Size, product


def einsum_sizes(call: Call) -> tuple[list[str], str, dict[str, Shape]]:
    """The inputs' letters, the output's, and their sizes. `.` stands for an ellipsis."""
    equation = call.text("equation").replace(" ", "").replace("...", "\0")
    left, arrow, output = equation.partition("->")
    is_plain = set(left + output) <= {*ascii_letters, ",", "\0"} and "," not in output
    require(is_plain, "the equation must be made of letters, commas, ... and ->")
    left, output = left.replace("\0", "."), output.replace("\0", ".")
    terms, sizes = left.split(","), dict[str, Shape]()
    require(
        len(terms) == len(call.inputs),
        f"the equation has {len(terms)} terms, for {len(call.inputs)}",
    )
    for position, term in enumerate(terms):
        require(term.count(".") < 2, f"term {position} has more than one ...")
        rank = None if "." in term else len(term)
        shape = call.shape(position, rank, least=len(term) - 1)
        own: dict[str, Shape] = {}
        for letter in term:
            count = len(call.shape(position)) - len(term) + 1 if letter == "." else 1
            taken, shape = shape[:count], shape[count:]
            if all_known([*taken, *own.setdefault(letter, taken)]):
                require(
                    taken == own[letter], f"{call.named(position)} has no diagonal along {letter}"
                )
            sizes[letter] = broadcast(sizes.get(letter, ()), taken)
    if not arrow:
        once = sorted(letter for letter in sizes if letter != "." and left.count(letter) == 1)
        output = ("." if "." in left else "") + "".join(once)
    is_sound = len(set(output)) == len(output) and set(output) - {"."} <= sizes.keys()
    require(is_sound, "each letter of the output must occur once there, and in an input")
    return terms, output, sizes


def _ellipses_alike(call: Call) -> None:
    terms, output, _ = einsum_sizes(call)
    counts = {len(call.shape(at)) - len(term) + 1 for at, term in enumerate(terms) if "." in term}
    require(len(counts) < 2, "each ... must stand for as many axes")
    require(counts <= {0} or "." in output, "the output must have the ... of the inputs")


def _einsum(call: Call) -> Result:
    _, output, sizes = einsum_sizes(call)
    return tuple(size for letter in output for size in sizes.get(letter, ()))


def _einsum_macs(call: Call) -> Size:
    """As products of two operands, from the left."""
    terms, output, sizes = einsum_sizes(call)
    held = set(terms[0])
    count: Size = 0
    for position, term in enumerate(terms[1:], 2):
        held |= set(term)
        count += product(product(sizes[letter]) for letter in sorted(held))
        held &= set(output).union(*terms[position:])
    return count


def _einsum_lanes(call: Call) -> Iterator[Lane]:
    """The letters that the output keeps, unless an input has one twice and takes a diagonal."""
    terms, output, _ = einsum_sizes(call)
    for letter in output.replace(".", ""):
        if all(term.count(letter) < 2 for term in terms):
            places = {at: term.index(letter) for at, term in enumerate(terms) if letter in term}
            for at, place in places.items():
                if "." in terms[at][:place]:
                    places[at] += rank_of(call, at) - len(terms[at])
            yield Lane(places, places)
    starts = {at: term.index(".") for at, term in enumerate(terms) if "." in term and "." in output}
    for lane in from_the_end({at: rank_of(call, at) - len(terms[at]) + 1 for at in starts}):
        yield lane._replace(axes={at: starts[at] + axis for at, axis in lane.axes.items()})


define(
    "Einsum",
    Category.LAYER,
    _einsum,
    limits=[_ellipses_alike],
    macs=_einsum_macs,
    lanes=_einsum_lanes,
)
