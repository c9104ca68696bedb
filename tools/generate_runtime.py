"""Write what the installed onnxruntime has beyond ONNX's schemas: its operators and CPU kernels.

What its Python module does not list is found by loading a model of one node.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import onnx
import onnxruntime
from onnx import AttributeProto, helper
from onnxruntime.capi._pybind_state import get_all_operator_schema, get_all_opkernel_def

from tools.generate_ops import schema_file, type_name, write

_OWN_OPERATORS_IN = ("", "com.microsoft.nchwc")
_OPEN_ENDED = 2**31 - 1
_SOME_VALUE: dict[int, Any] = {
    AttributeProto.FLOAT: 1.0,
    AttributeProto.INT: 1,
    AttributeProto.STRING: "x",
    AttributeProto.FLOATS: [1.0],
    AttributeProto.INTS: [1],
    AttributeProto.STRINGS: ["x"],
}


def generate() -> dict[str, str]:
    """The text of each file, by name."""
    schemas = sorted(
        (each for each in get_all_operator_schema() if not each.domain.startswith("com.ms.")),
        key=lambda each: (each.domain, each.name, each.since_version),
    )
    standard = {_key(each): each for each in onnx.defs.get_all_schemas_with_history()}
    files = {
        f"onnxruntime-{domain or 'ai.onnx'}.json": schema_file(
            [each for each in schemas if each.domain == domain and _key(each) not in standard]
        )
        for domain in _OWN_OPERATORS_IN
    }
    kernels = _kernels(schemas)
    type_sets = sorted({types for each in kernels.values() for k in each for types in k.values()})
    facts = {
        "other_domains": [each for each in _domains(schemas) if _has_one_version(each)],
        "takes_any_attribute": [_key(each) for each in schemas if _takes_any_attribute(each)],
        "kept_though_deprecated": [
            _key(each)
            for each in schemas
            if not each.deprecated and getattr(standard.get(_key(each)), "deprecated", False)
        ],
        "function_failures": {
            _key(each): _function_failures(each, standard[_key(each)], kernels.get(_key(each), []))
            for each in schemas
            if _has_body(standard.get(_key(each)))
        },
        "type_sets": type_sets,
        "kernels": {
            key: [{name: type_sets.index(types) for name, types in k.items()} for k in each]
            for key, each in kernels.items()
        },
    }
    return files | {"onnxruntime-kernels.json": _an_entry_a_line(facts)}


def _key(schema: Any) -> str:
    return f"{schema.domain}:{schema.name}:{schema.since_version}"


def _domains(schemas: list[Any]) -> list[str]:
    return sorted({each.domain for each in [*schemas, *onnx.defs.get_all_schemas()]} - {""})


def _has_one_version(domain: str) -> bool:
    model = helper.make_model(
        helper.make_graph([], "probe", [], []), opset_imports=[helper.make_opsetid(domain, 2)]
    )
    return "is till opset 1" in _refusal(model)


def _kernels(schemas: list[Any]) -> dict[str, list[dict[str, str]]]:
    by_operator: dict[tuple[str, str], list[Any]] = {}
    for kernel in get_all_opkernel_def():
        if kernel.provider == "CPUExecutionProvider":
            by_operator.setdefault((kernel.domain, kernel.op_name), []).append(kernel)
    found: dict[str, list[dict[str, str]]] = {}
    for schema in schemas:
        for kernel in by_operator.get((schema.domain, schema.name), ()):
            first, last = kernel.version_range
            # A kernel with no last version serves only its first: a later one may differ.
            if first <= schema.since_version <= (first if last == _OPEN_ENDED else last):
                found.setdefault(_key(schema), []).append(
                    {
                        name: " ".join(sorted(map(type_name, types)))
                        for name, types in sorted(kernel.type_constraints.items())
                    }
                )
    return {key: sorted(each, key=str) for key, each in found.items()}


def _has_body(schema: Any) -> bool:
    return bool(schema and (schema.has_function or schema.has_context_dependent_function))


def _function_failures(
    schema: Any, standard: Any, kernels: list[dict[str, str]]
) -> dict[str, list[int]]:
    """By the type of the first input: the opsets at which neither kernel nor body can run it."""
    variable, failures = schema.inputs[0].typeStr, dict[str, list[int]]()
    covered = {name for each in kernels for name in each.get(variable, "").split()}
    for declared in sorted(schema.inputs[0].types):
        if type_name(declared) in covered or not declared.startswith("tensor"):
            continue
        for opset in _opsets_of(schema):
            refusal = _refusal(_one_node(schema, opset, declared))
            # Some bodies can't be built without shapes, which says nothing of a real node.
            is_unbuilt = f"for {schema.name}(" in refusal and not standard.has_function
            if "Could not find an implementation" in refusal and not is_unbuilt:
                failures.setdefault(type_name(declared), []).append(opset)
    return failures


def _opsets_of(schema: Any) -> Iterator[int]:
    for opset in range(schema.since_version, onnx.defs.onnx_opset_version() + 1):
        if onnx.defs.get_schema(schema.name, opset).since_version == schema.since_version:
            yield opset


def _takes_any_attribute(schema: Any) -> bool:
    if schema.deprecated or schema.name == "Constant":
        return False
    model = _one_node(schema, schema.since_version)
    model.graph.node[0].attribute.insert(0, helper.make_attribute("probe", 1))
    return "Unrecognized attribute" not in _refusal(model)


def _one_node(schema: Any, opset: int, first_type: str = "") -> onnx.ModelProto:
    def value(index: int) -> onnx.ValueInfoProto:
        port = schema.inputs[min(index, len(schema.inputs) - 1)]
        tensors = sorted(each for each in port.types if each.startswith("tensor"))
        usual = "tensor(float)" if "tensor(float)" in tensors or not tensors else tensors[-1]
        chosen = first_type if first_type and port.typeStr == schema.inputs[0].typeStr else usual
        dtype = onnx.TensorProto.DataType.Value(chosen.removeprefix("tensor(")[:-1].upper())
        return helper.make_tensor_value_info(f"x{index}", dtype, None)

    inputs = list(map(value, range(schema.min_input)))
    outputs = [onnx.ValueInfoProto(name=f"y{index}") for index in range(max(schema.min_output, 1))]
    attributes: dict[str, Any] = {
        name: _SOME_VALUE[int(each.type)]
        for name, each in schema.attributes.items()
        if each.required and int(each.type) in _SOME_VALUE
    }
    names = ([each.name for each in side] for side in (inputs, outputs))
    node = helper.make_node(schema.name, next(names), next(names), **attributes)
    node.domain = schema.domain
    graph = helper.make_graph([node], "probe", inputs, outputs)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid(schema.domain, opset)])


def _refusal(model: onnx.ModelProto) -> str:
    """Why onnxruntime does not load a model, or nothing."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    except Exception as error:
        return str(error)
    return ""


def _an_entry_a_line(facts: dict[str, Any]) -> str:
    """So that an upgrade gives a diff worth reading."""

    def block(entries: Any) -> str:
        if isinstance(entries, list):
            return "[\n" + ",\n".join(map(json.dumps, entries)) + "\n]"
        lines = (
            json.dumps({key: each}, separators=(",", ":"))[1:-1] for key, each in entries.items()
        )
        return "{\n" + ",\n".join(lines) + "\n}"

    return "{" + ", ".join(f'"{name}": {block(each)}' for name, each in facts.items()) + "}\n"


if __name__ == "__main__":
    write(generate())
