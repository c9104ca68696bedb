"""Reading an attribute's value as a person types it."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any

from netglass.edit.arrays import as_dtype
from netglass.errors import UsageError
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.tensor import Tensor
from netglass.text import quoted

_WORDS = {"true": 1, "false": 0}


def read_value(name: str, text: str, kind: AttributeType | None, old: Attribute | None) -> Any:
    """A Python value for `make_attribute`. Lists are `1,2` or `[1, 2]`; strings may be quoted."""
    if kind is AttributeType.TENSOR:
        return _tensor(name, text, old.value if old else None)
    if kind and kind.item not in (AttributeType.INT, AttributeType.FLOAT, AttributeType.STRING):
        raise UsageError(
            f"attribute {quoted(name)} holds a {kind}, which can't be typed as text",
            help="set it from Python, with ng.edit.SetAttribute",
        )
    read = _string if kind and kind.item is AttributeType.STRING else _number_or_string
    if not (kind.is_list if kind else text.lstrip().startswith("[")):
        return read(text)
    inner = re.sub(r"^\s*[\[(](.*)[\])]\s*$", r"\1", text, flags=re.DOTALL)
    bare = r"[^,\s](?:[^,]*[^,\s])?" if read is _string else r"[^,\s]+"
    return [read(item) for item in re.findall(rf""""(?:\\.|[^"\\])*"|'[^']*'|{bare}""", inner)]


def _string(text: str) -> str:
    if re.fullmatch(r"'[^']*'", text):
        return text[1:-1]
    with suppress(ValueError):
        return str(json.loads(text)) if text.startswith('"') else text
    return text


def _number_or_string(text: str) -> int | float | str:
    for read in (int, float):
        with suppress(ValueError):
            return read(text)
    return _WORDS.get(text.strip().lower(), _string(text.strip()))


def _tensor(name: str, text: str, old: object) -> Any:
    """Nested lists. The element type stays, and so does the shape if the count of values does."""
    try:
        values = json.loads(text if text.lstrip().startswith("[") else f"[{text}]")
    except (ValueError, RecursionError):
        message = f"attribute {quoted(name)} takes a tensor, such as [1, 2], not {quoted(text)}"
        raise UsageError(message) from None
    if not isinstance(old, Tensor):
        return values
    array = as_dtype(values, old.dtype, name)
    keeps_shape = array.ndim == 1 and array.size == old.size
    return Tensor.from_numpy(array.reshape(old.shape) if keeps_shape else array, old.name)
