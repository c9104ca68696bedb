"""Finding types that an operator's version takes, and that hold the node's values exactly."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from netglass.model.dtypes import DType
from netglass.operators.call import Call
from netglass.operators.catalog import category_of
from netglass.operators.categories import Category
from netglass.operators.facts import TENSOR, UNKNOWN, Fact
from netglass.operators.opsets.operand import NotConvertibleError
from netglass.operators.schemas import Port, Schema, port_at
from netglass.text import listing

KernelTest: TypeAlias = Callable[[Schema, int, Mapping[str, str]], bool]
"""Whether a runtime runs a version, at an opset, on the types of its ports and variables."""

_BY_COST = "uint8 int8 int32 uint32 int64 uint64 float32 float64"


class _Bound(NamedTuple):
    is_output: bool
    position: int
    port: Port
    fact: Fact

    @property
    def variable(self) -> str:
        """The ports of one variable have one type."""
        return self.port.variable or f"{self.is_output}{self.position}"


def would_run(call: Call, has_kernel: KernelTest) -> bool:
    return _suits(call, list(_bound(call)), {}, has_kernel)


def suitable_types(
    call: Call, has_kernel: KernelTest | None
) -> tuple[dict[int, DType], dict[int, DType]]:
    """The inputs and the outputs that need another type, by position. Raises if none will do."""
    bound = list(_bound(call))
    if _suits(call, bound, {}, has_kernel):
        return {}, {}
    # What quantises or casts has its meaning in its types.
    is_typed = category_of("", call.node.op_type) is Category.QUANTIZATION
    given: dict[str, list[DType]] = {}
    for each in (b for b in bound if not (b.is_output or is_typed) and b.fact.kind == TENSOR):
        given.setdefault(each.variable, []).append(each.fact.dtype)
    for choice in itertools.islice(itertools.product(*map(_holding, given.values())), 256):
        types = dict(zip(given, choice, strict=True))
        if _suits(call, bound, types, has_kernel):
            cast = [b for b in bound if types.get(b.variable, b.fact.dtype) != b.fact.dtype]
            inputs, outputs = (
                {b.position: types[b.variable] for b in cast if b.is_output == side}
                for side in (False, True)
            )
            return inputs, outputs
    refused = [name for each in bound if (name := _name(each.fact)) not in each.port.types]
    shown = listing(list(dict.fromkeys(refused or (_name(each.fact) for each in bound))))
    raise NotConvertibleError(
        f"takes no {shown} there" if refused else f"has no kernel for {shown} there"
    )


def _bound(call: Call) -> Iterator[_Bound]:
    """The values whose types are known."""
    schema = call.schema
    sides = [(schema.inputs, call.inputs), (schema.outputs, call.outputs)] if schema else []
    for is_output, (ports, facts) in enumerate(sides):
        for position, fact in enumerate(facts):
            if fact and _name(fact) and (port := port_at(ports, position)):
                yield _Bound(bool(is_output), position, port, fact)


def _name(fact: Fact) -> str:
    """As a schema names its type. Empty if that is not known."""
    if fact.kind == TENSOR:
        return str(fact.dtype) if fact.dtype else ""
    inner = _name(fact.element or UNKNOWN)
    return inner and f"{fact.kind}<{inner}>"


def _suits(
    call: Call, bound: list[_Bound], types: Mapping[str, DType], has_kernel: KernelTest | None
) -> bool:
    by_port: dict[str, str] = {}
    by_variable: dict[str, str] = {}
    for each in bound:
        name = str(types[each.variable]) if each.variable in types else _name(each.fact)
        if name not in each.port.types or by_variable.setdefault(each.variable, name) != name:
            return False
        by_port.setdefault(each.port.name, name)
    return not (has_kernel and call.schema) or has_kernel(
        call.schema, call.opset, by_port | by_variable
    )


def _holding(dtypes: list[DType]) -> list[DType]:
    """The types that hold each value of all of those: one of them first, then the cheapest."""
    options = dict.fromkeys([*dtypes, *map(DType.of, _BY_COST.split())])
    return [wide for wide in options if all(wide.holds(narrow) for narrow in dtypes)]
