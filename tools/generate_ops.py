"""Write src/netglass/operators/data from the installed onnx and onnxruntime.

Only facts are taken: names, arity, types, defaults and versions. Their prose is not ours to ship.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
from onnxruntime.capi._pybind_state import get_all_operator_schema

FOLDER = Path(__file__).parents[1] / "src/netglass/operators/data"
RUNTIME_DOMAIN = "com.microsoft"

_OUR_NAMES = {"float": "float32", "double": "float64", "seq": "sequence", "sparse_tensor": "sparse"}


def generate() -> dict[str, str]:
    """The text of each file, by name."""
    by_domain: dict[str, list[Any]] = {}
    runtime = [schema for schema in get_all_operator_schema() if schema.domain == RUNTIME_DOMAIN]
    for schema in [*onnx.defs.get_all_schemas_with_history(), *runtime]:
        by_domain.setdefault(schema.domain or "ai.onnx", []).append(schema)
    files = {f"{domain}.json": schema_file(schemas) for domain, schemas in by_domain.items()}
    return files | {"versions.json": json.dumps(_versions(by_domain), indent=1) + "\n"}


def _versions(by_domain: dict[str, list[Any]]) -> dict[str, Any]:
    releases = [row[1:4] for row in onnx.helper.VERSION_TABLE]
    return {
        "onnx": onnx.__version__,
        "onnxruntime": onnxruntime.__version__,
        "newest": {
            domain: max(schema.since_version for schema in by_domain[domain])
            for domain in sorted(by_domain)
        },
        "releases": [" ".join(map(str, row)) for row in dict.fromkeys(releases)],
    }


def schema_file(schemas: list[Any]) -> str:
    """One line for each operator version, so that an upgrade gives a diff worth reading."""
    type_sets: dict[str, int] = {}
    schemas = sorted(schemas, key=lambda schema: (schema.name, schema.since_version))
    rows = [json.dumps(_schema(schema, type_sets), separators=(",", ":")) for schema in schemas]
    sets, operators = ",\n".join(map(json.dumps, type_sets)), ",\n".join(rows)
    return f'{{"type_sets": [\n{sets}\n], "schemas": [\n{operators}\n]}}\n'


def _schema(schema: Any, type_sets: dict[str, int]) -> list[Any]:
    allowed = {each.type_param_str: each.allowed_type_strs for each in schema.type_constraints}

    def port(formal: Any, minimum: int) -> list[Any]:
        is_ours = hasattr(formal, "type_str")
        declared = formal.type_str if is_ours else formal.typeStr
        types = " ".join(sorted(map(type_name, allowed.get(declared, [declared]))))
        homogeneous = formal.is_homogeneous if is_ours else formal.isHomogeneous
        variable = declared if declared in allowed and homogeneous else ""
        option = formal.option.name.lower()
        row = [formal.name, variable, type_sets.setdefault(types, len(type_sets)), option]
        return [*row, minimum] if option == "variadic" else row

    def ports(formals: list[Any], minimum: int) -> list[Any]:
        return [port(formal, max(0, minimum - index)) for index, formal in enumerate(formals)]

    return [
        schema.name,
        schema.since_version,
        ports(schema.inputs, schema.min_input),
        ports(schema.outputs, schema.min_output),
        _attributes(schema.attributes.values()),
        schema.deprecated,
    ]


def _attributes(attributes: Iterable[Any]) -> list[Any]:
    return [
        [each.name, int(each.type), each.required, _default(each._default_value)]
        for each in sorted(attributes, key=lambda each: each.name)
    ]


def _default(data: bytes) -> Any:
    proto = onnx.AttributeProto.FromString(data)
    if not proto.type:
        return None
    value = onnx.helper.get_attribute_value(proto)
    if proto.type == onnx.AttributeProto.STRINGS:
        return [item.decode() for item in value]
    return value.decode() if isinstance(value, bytes) else value


def type_name(text: str) -> str:
    """`seq(tensor(float))` as netglass prints types: `sequence<float32>`."""
    name, opening, inner = text.strip().partition("(")
    if not opening:
        return _OUR_NAMES.get(name, name)
    parts = ",".join(map(type_name, inner[:-1].split(",", 1) if name == "map" else [inner[:-1]]))
    return parts if name == "tensor" else f"{_OUR_NAMES.get(name, name)}<{parts}>"


def write(files: dict[str, str]) -> None:
    for name, content in files.items():
        (FOLDER / name).write_text(content, encoding="utf-8")


if __name__ == "__main__":
    write(generate())
