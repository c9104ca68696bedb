"""Which outputs go to which inputs, and why one does not fit."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from netglass.edit.declarations import declaration, described
from netglass.edit.dims import dims_of
from netglass.edit.draft import Draft
from netglass.edit.lookup import spelled, unknown
from netglass.errors import UsageError
from netglass.model.graph import ValueInfo
from netglass.model.types import OptionalType, SequenceType, TensorType, Type
from netglass.text import lines_of, listing, quoted


class Connection(NamedTuple):
    output: ValueInfo
    """As the first model declares it."""
    input: ValueInfo


class Misfit(NamedTuple):
    reason: str
    advice: str


def find_connections(
    first: Draft, second: Draft, given: Iterable[tuple[str, str]]
) -> list[Connection]:
    """Those given, or else those of equal names, or else the only pair that fits."""
    outputs = {value.name: value for value in first.graph.outputs}
    inputs = {value.name: value for value in second.graph.inputs}
    known = {name: declaration(first.analysis, first.analysis.tree.main, name) for name in outputs}
    required = second.graph.required_inputs
    pairs = [(_named(o, outputs, "output"), _named(i, inputs, "input")) for o, i in given]
    pairs = pairs or [(value.name, value.name) for value in required if value.name in outputs]
    pairs = pairs or [_only_pair(list(known.values()), required)]
    for output, name in pairs:
        if len({each for each, target in pairs if target == name}) > 1:
            raise UsageError(f"the input {quoted(name)} can be connected only once")
        if misfit := _misfit(known[output].type, inputs[name].type):
            raise UsageError(
                f"the output {described(known[output])}, does not fit the input "
                f"{described(inputs[name])}: {misfit.reason}",
                help=misfit.advice,
            )
    return [Connection(outputs[o], inputs[i]) for o, i in dict.fromkeys(pairs)]


def _named(name: str, values: dict[str, ValueInfo], role: str) -> str:
    if (own := spelled(name, values)) is None:
        which = "first" if role == "output" else "second"
        names = listing(list(map(quoted, values)), most=10) or "none"
        advice = f"--connect takes OUTPUT=INPUT, and the {role}s of the {which} model are {names}"
        raise unknown(f"{role} of the {which} model", name, values, advice)
    return own


def _only_pair(outputs: list[ValueInfo], inputs: list[ValueInfo]) -> tuple[str, str]:
    pairs = [(output, value) for output in outputs for value in inputs]
    fitting = [(output, value) for output, value in pairs if not _misfit(output.type, value.type)]
    if len(fitting or pairs) == 1:  # If the only pair does not fit, the caller says why.
        [(output, value)] = fitting or pairs
        return output.name, value.name
    if fitting:
        lines = [f"--connect {output.name}={value.name}" for output, value in fitting]
        message = f"no output is named like an input, and {len(fitting):,} pairs would fit"
        raise UsageError(message, detail=lines_of(lines), help="say which to connect")
    lines = [f"output {described(value)}" for value in outputs]
    lines += [f"input {described(value)}" for value in inputs]
    raise UsageError(
        "no output of the first model fits an input of the second",
        detail=lines_of(lines),
        help="name a pair with --connect OUTPUT=INPUT to learn what keeps it apart",
    )


def _misfit(given: Type | None, wanted: Type | None) -> Misfit | None:
    """A size that one side leaves open fits any."""
    if given is None or wanted is None:
        return None
    if type(given) is not type(wanted):
        return Misfit("they are different kinds of value", "convert it with a node, by --insert")
    if isinstance(given, SequenceType | OptionalType):
        return _misfit(given.element, getattr(wanted, "element", None))
    if not isinstance(given, TensorType) or not isinstance(wanted, TensorType):
        return None
    if given.dtype and wanted.dtype and given.dtype != wanted.dtype:
        return Misfit("their element types differ", "give one the other's type with --set-type")
    if given.shape is None or wanted.shape is None:
        return None
    had, needed = dims_of(given), dims_of(wanted)
    if len(had) != len(needed):
        advice = "add or remove an axis with --insert, as Unsqueeze, Squeeze and Reshape do"
        return Misfit(f"it has {len(had)} axes, and {len(needed)} are needed", advice)
    for axis, (size, other) in enumerate(zip(had, needed, strict=True)):
        if isinstance(size, int) and isinstance(other, int) and size != other:
            is_moved = size in needed and other in had
            advice = "the axes may be in another order: add a Transpose with --insert"
            reason = f"axis {axis} has the size {size}, and {other} is needed"
            return Misfit(reason, advice if is_moved else "change one of them with --set-dim")
    return None
