"""Models that run, from which the others are made: ONNX's node tests, and the listed ones."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from tools.limits.cases import Case, Operand

NEWEST_OPSET = 28
"""That onnxruntime loads."""

_MOST_ELEMENTS = 4096
_DTYPES = {"f": "float32", "h": "float16", "d": "float64", "i": "int32", "l": "int64"}
_DTYPES |= {"u8": "uint8", "i8": "int8", "i16": "int16", "u32": "uint32", "b": "bool", "s": "O"}
_OPERAND = re.compile(r"(?:(\w+):)?(\w+)(\[[\d,]*])?(?:=(.+))?")

# The least that the operators which generate text accept for a GPT-2: 8 words and one layer.
_DECODER = """
decoder (int32[b,s] input_ids, int32[b,s] position_ids, int32[b,t] attention_mask,
         float[2,b,1,p,2] past_0) => (float[b,s,8] logits, float[2,b,1,t,2] present_0)
<int64 words = {8}, float[2] levels = {0, 1}, int64[1] zero = {0}, int64[1] two = {2},
 int64[3] axes = {0, 2, 4}, int64[5] repeats = {2, 1, 1, 1, 2}> {
    ids = Cast<to = 7>(input_ids)
    logits = OneHot(ids, words, levels)
    mask = Cast<to = 1>(attention_mask)
    spread = Unsqueeze(mask, axes)
    present_0 = Tile(spread, repeats)
}"""


def seeds_by_operator(node_tests: Iterable[Any]) -> dict[tuple[str, str], list[Case]]:
    found: dict[tuple[str, str], list[Case]] = {}
    listed = (*listed_cases("seeds.txt"), *listed_cases("probes.txt"))
    for case in (*filter(None, map(_from_node_test, node_tests)), *listed):
        found.setdefault((case.domain, case.op_type), []).append(case)
    return dict(sorted(found.items()))


def _from_node_test(test: Any) -> Case | None:
    graph = test.model.graph
    if len(graph.node) != 1 or "expanded" in test.name:
        return None
    [node], given = graph.node, test.data_sets[0][0]
    if not all(value.type.HasField("tensor_type") for value in graph.input):
        return None
    arrays = {value.name: _array(each) for value, each in zip(graph.input, given, strict=False)}
    arrays |= {tensor.name: _array(tensor) for tensor in graph.initializer}
    if any(array.size > _MOST_ELEMENTS for array in arrays.values()):
        return None
    opset = next(each.version for each in test.model.opset_import if each.domain == node.domain)
    return Case(
        node.domain,
        node.op_type,
        min(opset, NEWEST_OPSET),
        tuple(Operand(arrays[name]) if name else None for name in node.input),
        tuple(map(bool, node.output)),
        {each.name: value for each in node.attribute if (value := _value(each)) != []},
    )


def _array(value: Any) -> np.ndarray:
    array = numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.array(value)
    return array.astype(object) if array.dtype.kind == "U" else array


def _value(attribute: onnx.AttributeProto) -> Any:
    value = helper.get_attribute_value(attribute)
    if attribute.type == onnx.AttributeProto.STRINGS:
        return [item.decode() for item in value]
    return value.decode() if isinstance(value, bytes) else value


def listed_cases(file: str) -> Iterator[Case]:
    text = Path(__file__).with_name(file).read_text(encoding="utf-8")
    domain, rng = "", np.random.default_rng(0)
    for line in text.replace("\n    ", " ").splitlines():
        if line.startswith("["):
            domain = line.strip("[]")
        elif line and not line.startswith("#"):
            yield from _cases_of(line, domain, rng)


def _cases_of(line: str, domain: str, rng: np.random.Generator) -> Iterator[Case]:
    left, _, right = line.partition(" -> ")
    (title, *operands), (outputs, *settings) = left.split(), right.split()
    op_types, _, opset = title.partition("@")
    inputs = tuple(None if each == "_" else _operand(each, rng) for each in operands)
    attributes = {name: _setting(text) for name, text in (s.split("=", 1) for s in settings)}
    output_type, is_open = attributes.pop("output_type", 0), bool(attributes.pop("open_sizes", 0))
    for op_type in op_types.split(","):
        asked = tuple(each == "y" for each in outputs)
        yield Case(
            domain, op_type, int(opset or 1), inputs, asked, attributes, is_open, output_type
        )


def _operand(text: str, rng: np.random.Generator) -> Operand:
    parts = _OPERAND.fullmatch(text)
    assert parts, text
    container, name, sizes, values = parts.groups()
    dtype, shape = np.dtype(_DTYPES[name]), ast.literal_eval(sizes or "None")
    if values is None:
        array = np.asarray(rng.random(shape) * (1 if dtype.kind == "f" else 2)).astype(dtype)
    else:
        array = np.array(ast.literal_eval(values), dtype)
    array = array if shape is None else np.resize(array, shape)
    return Operand(array, is_constant=values is not None, container=container or "")


def _setting(text: str) -> Any:
    if text == "DECODER":
        return onnx.parser.parse_graph(_DECODER)
    return text if text.isidentifier() else ast.literal_eval(text)
