"""Element types: each value has one that its operator takes."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

from netglass.checks.findings import Severity
from netglass.checks.registry import Problem, node_rule
from netglass.checks.uses import Use
from netglass.operators.schemas import Port, port_at, versions_of
from netglass.text import listing, quoted

_USUAL_FIRST = ("float32", "int64", "int32", "float16", "float64", "uint8", "int8", "bool")


def has_faulty_types(use: Use) -> bool:
    faults = chain(type_not_allowed(use), mixed_types(use))
    return any(problem.severity is None for problem in faults)


def type_list(types: set[str] | frozenset[str]) -> str:
    usual = [name for name in _USUAL_FIRST if name in types]
    return listing(usual + sorted(types.difference(usual)), most=6, last="or")


@node_rule("type-not-allowed", Severity.ERROR)
def type_not_allowed(use: Use) -> Iterator[Problem]:
    """A value has a type that the operator does not take at this opset.

    Only a warning for an output, whose type onnxruntime does not hold against the signature.
    """
    seen = set()
    if use.node.op == "Constant":  # Exporters have always put any type in one.
        return
    for side in ("inputs", "outputs"):
        for index, port, found in use.typed(side):
            if found in port.types or found in seen:
                continue
            seen.add(found)
            name, label = getattr(use.node, side)[index], f"is {found}"
            is_input = side == "inputs"
            yield Problem(
                use.at(input=index, label=label) if is_input else use.at(output=index, label=label),
                f"{use.title} can't {'take' if is_input else 'give'} {found} "
                f"as {port.name}, and {quoted(name)} is that",
                _advice(use, side, index, port, found),
                None if is_input else Severity.WARNING,
                types=frozenset([found]),
            )


def _advice(use: Use, side: str, index: int, port: Port, found: str) -> str:
    advice = f"{'Cast it to' if side == 'inputs' else 'ask for'} {type_list(port.types)}"
    for later in versions_of(use.domain, use.node.op_type):
        same = port_at(getattr(later, side), index)
        if later.since > (use.opset or 0) and same and found in same.types:
            return f"{advice}, or export for opset {later.since}, which allows {found}"
    return advice


@node_rule("mixed-types", Severity.ERROR)
def mixed_types(use: Use) -> Iterator[Problem]:
    """Inputs that must have one type have two, as after half a conversion to float16."""
    first: dict[str, tuple[int, str]] = {}
    for index, port, found in use.typed("inputs"):
        if found not in port.types:
            continue
        other, expected = first.setdefault(port.variable, (index, found))
        if port.variable and found != expected:
            names = use.node.inputs
            yield Problem(
                use.at(input=index, label=f"is {found}"),
                f"{use.node.op} needs inputs of one type, and {quoted(names[other])} is "
                f"{expected} while {quoted(names[index])} is {found}",
                "Cast one to the type of the other",
                types=frozenset((found, expected)),
            )
            return
