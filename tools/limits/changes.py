"""Ways to move a model that runs towards, or past, the limits of its operator.

They know nothing of any one operator but its schema in onnxruntime, and nothing of netglass.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from random import Random
from typing import Any

import numpy as np
import onnx
from onnx import AttributeProto, helper
from onnxruntime.capi._pybind_state import get_all_operator_schema

from tools.limits.cases import Case, Operand
from tools.limits.seeds import NEWEST_OPSET

_OLDEST_OPSET = 7
_DTYPE_ATTRIBUTES = ("to", "dtype", "output_dtype", "output_datatype", "stash_type")


@cache
def _schemas() -> dict[tuple[str, str], list[Any]]:
    found: dict[tuple[str, str], list[Any]] = {}
    for schema in sorted(get_all_operator_schema(), key=lambda each: each.since_version):
        found.setdefault((schema.domain, schema.name), []).append(schema)
    return found


def _schema(case: Case) -> Any:
    versions = _schemas()[case.domain, case.op_type]
    return next((s for s in reversed(versions) if s.since_version <= case.opset), versions[0])


def breadth(case: Case) -> int:
    """How many inputs and attributes there are to change."""
    if (case.domain, case.op_type) not in _schemas():
        return 0
    return len(_schema(case).inputs) + len(_schema(case).attributes)


def _port(case: Case, position: int) -> Any:
    ports = _schema(case).inputs
    return ports[min(position, len(ports) - 1)]


def _dtypes(port: Any) -> list[np.dtype[Any]]:
    names = sorted(each[7:-1] for each in port.types if each.startswith("tensor("))
    numbers = (onnx.TensorProto.DataType.Value(name.upper()) for name in names)
    return list(map(helper.tensor_dtype_to_np_dtype, numbers))


def _converted(array: np.ndarray, dtype: np.dtype[Any]) -> np.ndarray:
    if dtype == array.dtype:
        return array
    numbers = np.ones(array.shape) if array.dtype.kind == "O" else array.real.astype(np.float64)
    if dtype.kind == "O":
        return numbers.astype(str).astype(object)
    return np.asarray(np.nan_to_num(numbers).clip(-(2**62), 2**62)).astype(dtype)


def _resized(array: np.ndarray, shape: list[int]) -> np.ndarray:
    return np.resize(array if array.size else _converted(np.ones(1), array.dtype), shape)


def _near(size: int, rng: Random) -> int:
    return rng.choice([1, 2, 3, size + 1, size + 1, max(size - 1, 1), 2 * size, size // 2 or 1])


def _some_input(case: Case, rng: Random) -> tuple[int, np.ndarray]:
    at, operand = rng.choice(list(case.operands.items()))
    return at, operand.array


def one_size(case: Case, rng: Random) -> Case:
    at, array = _some_input(case, rng)
    shape = list(array.shape) or [1]
    axis = rng.randrange(len(shape))
    shape[axis] = _near(shape[axis], rng)
    return case.with_array(at, _resized(array, shape))


def one_size_everywhere(case: Case, rng: Random, new: int | None = None) -> Case:
    old = rng.choice(_some_input(case, rng)[1].shape or [1])
    new = _near(old, rng) if new is None else new
    for at, operand in case.operands.items():
        shape = [new if size == old else size for size in operand.array.shape]
        case = case.with_array(at, _resized(operand.array, shape))
    return case


def no_elements(case: Case, rng: Random) -> Case:
    if rng.random() < 0.5:
        return one_size_everywhere(case, rng, new=0)
    at, array = _some_input(case, rng)
    shape = list(array.shape) or [1]
    shape[rng.randrange(len(shape))] = 0
    return case.with_array(at, _resized(array, shape))


def _other_rank(shape: tuple[int, ...], rng: Random) -> list[int]:
    return rng.choice(
        [[1, *shape], [*shape, 1], [*shape, 2], [*shape[1:]], [*shape[:-1]], [*shape[-1:]], []]
    )


def one_rank(case: Case, rng: Random) -> Case:
    at, array = _some_input(case, rng)
    return case.with_array(at, _resized(array, _other_rank(array.shape, rng)))


def one_rank_everywhere(case: Case, rng: Random) -> Case:
    """With an axis more or fewer at the end, in the lists that seem to have an item an axis."""
    rank, step = _some_input(case, rng)[1].ndim, rng.choice([-1, 1, 1, 2])

    def follow(items: list[Any]) -> list[Any]:
        if len(items) in (rank, rank - 2):
            return items + items[-1:] * step if step > 0 else items[:-1]
        if len(items) in (2 * rank, 2 * rank - 4) and items:
            return follow(items[: len(items) // 2]) + follow(items[len(items) // 2 :])
        return items

    for at, operand in case.operands.items():
        array = operand.array
        if array.ndim == rank and rank:
            case = case.with_array(at, _resized(array, follow(list(array.shape))))
        elif array.ndim == 1 and not operand.is_data:
            case = case.with_array(at, np.array(follow(list(array)), array.dtype))
    for name, value in case.attributes.items():
        if isinstance(value, list):
            case = case.with_attribute(name, follow(value) or None)
    return case


def one_value(case: Case, rng: Random) -> Case:
    at, array = rng.choice([(at, x.array) for at, x in case.operands.items() if not x.is_data])
    changed, index = array.flatten(), rng.randrange(array.size or 1)
    old = _converted(changed[index : index + 1], np.dtype(float))[0]
    new = rng.choice([0, 1, -1, -2, 2, 3, old + 1, old - 1, 2 * old, old / 2, -old, 9, -9])
    changed[index] = _converted(np.array([new]), array.dtype)[0]
    return case.with_input(at, Operand(changed.reshape(array.shape), is_constant=True))


def element_type(case: Case, rng: Random) -> Case:
    """Of all the inputs that share one, to another that the schema allows."""
    port = _port(case, _some_input(case, rng)[0])
    usual = [each for each in _dtypes(port) if each.isbuiltin == 1 and each.kind != "c"]
    dtype = rng.choice(usual if usual and rng.random() < 0.8 else _dtypes(port))
    for at, operand in case.operands.items():
        if _port(case, at).typeStr == port.typeStr:
            case = case.with_array(at, _converted(operand.array, dtype))
    return case


def one_element_type(case: Case, rng: Random) -> Case:
    at, array = _some_input(case, rng)
    dtype = rng.choice(["float32", "float16", "float64", "int64", "int32", "uint8", "int8"])
    return case.with_array(at, _converted(array, np.dtype(dtype)))


def optional_input(case: Case, rng: Random) -> Case:
    ports = _schema(case).inputs
    at = rng.choice([at for at, port in enumerate(ports) if port.option.name != "Single"])
    if ports[at].option.name == "Variadic":
        last = len(case.inputs) - 1
        return rng.choice([case.with_input(last, None), case.with_input(last + 1, case.inputs[-1])])
    if at in case.operands:
        return case.with_input(at, None)
    like = [
        x.array.dtype
        for i, x in case.operands.items()
        if _port(case, i).typeStr == ports[at].typeStr
    ]
    dtype = like[0] if like else rng.choice(_dtypes(ports[at]))
    shape = _some_input(case, rng)[1].shape
    shape = rng.choice([(), (1,), shape, shape[:1], shape[-1:], shape[1:2]])
    return case.with_array(at, _converted(np.ones(shape), dtype))


def outputs(case: Case, rng: Random) -> Case:
    ports = _schema(case).outputs
    if ports[-1].option.name == "Variadic":
        return replace(case, outputs=(True,) * max(len(case.outputs) + rng.choice([-1, 1]), 1))
    asked = [port.option.name == "Single" or rng.random() < 0.6 for port in ports]
    while not asked[-1]:
        asked.pop()
    return replace(case, outputs=tuple(asked))


def opset(case: Case, rng: Random) -> Case:
    versions = [each.since_version for each in _schemas()[case.domain, case.op_type]]
    if not case.domain:
        versions = [max(each, _OLDEST_OPSET) for each in versions]
        versions.append(rng.randint(versions[0], NEWEST_OPSET))
    return replace(case, opset=rng.choice(versions))


def attribute(case: Case, rng: Random) -> Case:
    name, known = rng.choice(sorted(_schema(case).attributes.items()))
    old = case.attributes.get(name)
    if old is not None and rng.random() < 0.15:
        return case.with_attribute(name, None)
    match int(known.type):
        case AttributeProto.INT if name in _DTYPE_ATTRIBUTES:
            new: Any = rng.choice([1, 1, 10, 11, 7, 6, 2, 3, 9, rng.randint(0, 26)])
        case AttributeProto.INT:
            new = rng.choice([0, 1, 1, -1, 2, rng.randint(-5, 5), _near(old or 2, rng)])
        case AttributeProto.FLOAT:
            new = rng.choice([0.0, -1.0, 0.5, 1.0, 2.0])
        case AttributeProto.STRING:
            new = rng.choice([*_words(known), "other"])
        case AttributeProto.INTS:
            new = _other_list(case, old, rng, [0, 1, 1, 2, 2, 3, 4, -1, 7])
        case AttributeProto.FLOATS:
            new = _other_list(case, old, rng, [0.0, 0.5, 1.0, 2.0, -1.0])
        case AttributeProto.STRINGS:
            new = _other_list(case, old, rng, [*(old or ()), *_words(known), "other"])
        case _:
            new = None
    return case.with_attribute(name, new)


def _words(known: Any) -> list[str]:
    """Those that an attribute's description quotes or writes in capitals."""
    found = re.findall(r"""["'`](\w+)["'`,]|\b([A-Z_]{3,})\b""", known.description)
    default = AttributeProto.FromString(known._default_value).s.decode()
    return sorted({default, *map("".join, found)} - {""})


def _other_list(case: Case, old: list[Any] | None, rng: Random, items: list[Any]) -> Any:
    if old is None:
        rank = case.operands[min(case.operands)].array.ndim if case.operands else 2
        count = rng.choice([rank - 2, rank - 2, rank - 2, 2 * rank - 4, 2 * rank - 4, rank, 1, 2])
        usual = items[1:5] if rng.random() < 0.7 else items
        return [rng.choice(usual) for _ in range(max(count, 1))]
    at, item = rng.randrange(len(old)), rng.choice(items)
    replaced = [*old[:at], item, *old[at + 1 :]]
    return rng.choice([replaced, replaced, [item] * len(old), old[:-1] or None, old + old[-1:]])


_WEIGHTS: dict[Callable[[Case, Random], Case], int] = {
    attribute: 28,
    one_size: 16,
    one_size_everywhere: 6,
    no_elements: 3,
    one_rank: 10,
    one_rank_everywhere: 6,
    one_value: 9,
    element_type: 8,
    one_element_type: 1,
    optional_input: 7,
    outputs: 2,
    opset: 4,
}


def changed(case: Case, rng: Random) -> Case:
    """With one to three changes, and some of its inputs as constants."""
    for at, operand in case.operands.items():
        chance = 0.1 if at == 0 and operand.is_data else 0.5 if operand.is_data else 0.8
        case = case.with_input(at, replace(operand, is_constant=rng.random() < chance))
    wanted = rng.choice([1, 1, 2, 2, 3])
    for change in rng.choices(list(_WEIGHTS), list(_WEIGHTS.values()), k=30):
        try:
            with np.errstate(all="ignore"):
                result = change(case, rng)
        except IndexError:  # It had nothing to choose from.
            continue
        wanted -= str(result) != str(case) or change is one_value
        case = result
        if not wanted:
            break
    return replace(case, has_open_sizes=rng.random() < 0.15)
