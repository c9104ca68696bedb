"""The signature of each version of each operator."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from netglass.model.attribute import AttributeType
from netglass.model.dtypes import DType
from netglass.model.graph import canonical_domain

CONSTANT_DTYPES = {
    AttributeType.FLOAT: DType.FLOAT32,
    AttributeType.INT: DType.INT64,
    AttributeType.STRING: DType.STRING,
}
"""The element type of a Constant whose value is not given as a tensor."""

_DATA = Path(__file__).with_name("data")


class Port(NamedTuple):
    """An input or output."""

    name: str
    variable: str
    """Ports with the same variable have the same type. Empty if its type is tied to no other."""
    types: frozenset[str]
    """Their names, to compare and to show: `float32`, `sequence<int64>`."""
    dtypes: frozenset[DType]
    """The element types of those that are tensors."""
    option: str
    """`single`, `optional` or `variadic`."""
    fewest: int = 1
    """For a variadic port, the fewest values that it takes."""


class AttributeSchema(NamedTuple):
    name: str
    type: AttributeType
    required: bool
    default: Any
    """As an Attribute holds it, or None."""


class Schema(NamedTuple):
    domain: str
    name: str
    since: int
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    attributes: dict[str, AttributeSchema]
    deprecated: bool
    required: frozenset[str]
    """The names of the attributes that a node must have."""


def only_dtype(port: Port) -> DType | None:
    """The element type, if the port takes tensors of just one."""
    return next(iter(port.dtypes), None) if len(port.types) == 1 else None


def port_at(ports: Sequence[Port], index: int) -> Port | None:
    """The port of the value at `index`. A variadic one takes all the rest."""
    if index < len(ports):
        return ports[index]
    return ports[-1] if ports and ports[-1].option == "variadic" else None


def port_list(ports: Sequence[Port]) -> str:
    """`X, W, B?`, for a message."""
    marks = {"single": "", "optional": "?", "variadic": "..."}
    return ", ".join(port.name + marks[port.option] for port in ports) or "none"


def arity(ports: Sequence[Port]) -> tuple[int, int | None]:
    """The fewest and the most values, counting skipped ones. None if there is no most."""
    if ports and ports[-1].option == "variadic":
        return len(ports) - 1 + ports[-1].fewest, None
    needed = (index + 1 for index, port in enumerate(ports) if port.option == "single")
    return max(needed, default=0), len(ports)


def find_schema(domain: str, op_type: str, opset: int) -> Schema | None:
    """The newest version of an operator that an import of `opset` gives."""
    return at_opset(versions_of(domain, op_type), opset)


def at_opset(versions: Sequence[Schema], opset: int) -> Schema | None:
    return next((schema for schema in reversed(versions) if schema.since <= opset), None)


def versions_of(domain: str, op_type: str) -> tuple[Schema, ...]:
    """Oldest first."""
    return versions_in(domain or "ai.onnx", domain, op_type) if is_known_domain(domain) else ()


def versions_in(file: str, domain: str, op_type: str) -> tuple[Schema, ...]:
    """The versions of an operator that one file of schemas holds."""
    return _versions(file, canonical_domain(domain), op_type) if op_type in _rows(file)[1] else ()


def operator_names(domain: str) -> list[str]:
    return list(_rows(domain or "ai.onnx")[1]) if is_known_domain(domain) else []


def is_known_domain(domain: str) -> bool:
    return (domain or "ai.onnx") in read_data("versions")["newest"]


@cache
def read_data(name: str) -> Any:
    return json.loads((_DATA / f"{name}.json").read_bytes())


@cache
def _rows(file: str) -> tuple[list[frozenset[str]], dict[str, list[Any]]]:
    data = read_data(file)
    by_name: dict[str, list[Any]] = {}
    for row in data["schemas"]:
        by_name.setdefault(row[0], []).append(row)
    return [frozenset(types.split()) for types in data["type_sets"]], by_name


@cache
def _versions(file: str, domain: str, op_type: str) -> tuple[Schema, ...]:
    type_sets, by_name = _rows(file)

    def ports(rows: list[Any]) -> tuple[Port, ...]:
        return tuple(
            Port(name, tie, type_sets[types], _dtypes(type_sets[types]), *rest)
            for name, tie, types, *rest in rows
        )

    def attributes(rows: list[Any]) -> dict[str, AttributeSchema]:
        return {
            name: AttributeSchema(name, AttributeType(kind), required, _as_held(default))
            for name, kind, required, default in rows
        }

    return tuple(
        Schema(
            domain,
            op_type,
            since,
            ports(inputs),
            ports(outputs),
            attributes(rows),
            deprecated,
            frozenset(name for name, _, required, _ in rows if required),
        )
        for _, since, inputs, outputs, rows, deprecated in by_name[op_type]
    )


@cache
def _dtypes(names: frozenset[str]) -> frozenset[DType]:
    return frozenset(dtype for dtype in DType if str(dtype) in names)


def _as_held(default: Any) -> Any:
    if isinstance(default, list):
        return tuple(map(_as_held, default))
    return default.encode() if isinstance(default, str) else default
