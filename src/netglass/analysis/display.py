"""The parts of a model as people read them, the same in every view."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from netglass.analysis.parameters import parameter_count
from netglass.analysis.summary import Summary
from netglass.model.attribute import Attribute, AttributeType
from netglass.model.dtypes import DType
from netglass.model.tensor import AnyTensor, SparseTensor
from netglass.model.types import Type
from netglass.text import listing, non_finite_name, plural, printable
from netglass.wire.scalars import FLOAT, Run

if TYPE_CHECKING:
    from netglass.analysis.statistics import Statistics
    from netglass.operators.schemas import Schema

MOST_VALUES_SHOWN = 10_000
MOST_EXACT_ITEMS = 12
_MOST_INLINE_VALUES = 6
_ENDS = {2**63 - 1: "2^63-1", -(2**63): "-2^63"}
"""How exporters write the open end of a slice."""

_METADATA_ROWS = {
    "author": "author",
    "model_author": "author",
    "company": "company",
    "converted_from": "source",
    "license": "license",
    "model_license": "license",
    "license_url": "license url",
}
_DENOTATIONS = {"TENSOR": "Tensor", "IMAGE": "Image", "AUDIO": "Audio", "TEXT": "Text"}
_IMAGE_KEYS = ("Image.BitmapPixelFormat", "Image.ColorSpaceGamma", "Image.NominalPixelRange")


def format_name(summary: Summary) -> str:
    if facts := summary.espdl:
        encrypted = "encrypted" if facts["encrypted"] else ""
        details = "ESP-DL", facts["container"], facts["pack_version"], encrypted
        return " ".join(filter(None, details))
    name = f"ONNX v{summary.ir_version}" if summary.ir_version else "ONNX"
    return f"ORT, from {name}" if summary.format == "ort" else name


def properties(summary: Summary) -> list[tuple[str, str]]:
    """The model's description as labelled rows, without the empty ones."""
    imports = (f"{domain or 'ai.onnx'} v{version}" for domain, version in summary.opsets.items())
    rows = [
        ("producer", summary.producer),
        ("opsets", ", ".join(imports)),
        ("domain", summary.domain),
        ("version", str(summary.model_version or "")),
        ("description", summary.doc_string),
        *((label, summary.metadata.get(key, "")) for key, label in _METADATA_ROWS.items()),
        ("graph", summary.graph_name or ""),
        ("graph notes", summary.graph_doc_string),
    ]
    return [(label, value) for label, value in rows + _espdl_rows(summary.espdl) if value]


def _espdl_rows(facts: Mapping[str, Any]) -> list[tuple[str, str]]:
    if not facts:
        return []
    chip = f"{listing(facts['chips'], last='or')}: {facts['chip_reason']}"
    if len(facts["chips"]) > 1 and facts["chip_in_path"]:
        chip += f"; its path says {facts['chip_in_path']}"
    inputs, outputs = (plural(len(facts[f"test_{side}s"]), side) for side in ("input", "output"))
    return [
        ("chip", chip),
        ("quantisation", ", ".join(f"{name} ({n:,})" for name, n in facts["quant_types"].items())),
        ("layouts", ", ".join(f"{name} ({n:,})" for name, n in facts["layouts"].items())),
        ("test vectors", f"{inputs}, {outputs}" if facts["test_outputs"] else "none"),
    ]


def node_counts(main: int, nested: int, subgraphs: int, functions: int) -> str:
    """`5, and 7 in 2 subgraphs`."""
    counts = {"subgraph": subgraphs, "function": functions}
    holders = " and ".join(plural(count, noun) for noun, count in counts.items() if count)
    return f"{main:,}, and {nested:,} in {holders}" if holders else f"{main:,}"


def exponents_text(exponents: Sequence[int]) -> str:
    if len(exponents) < 2:
        return f"exponent {exponents[0]}" if exponents else ""
    return f"{len(exponents):,} exponents, {min(exponents)} to {max(exponents)}"


def storage_text(tensor: AnyTensor) -> str:
    """How a tensor is held, if that is not plainly and inline."""
    if isinstance(tensor, SparseTensor):
        return f"sparse, {parameter_count(tensor):,} stored"
    if tensor.exponents:
        layout = tensor.layout.removeprefix("UNK")
        return ", ".join(filter(None, (exponents_text(tensor.exponents), layout)))
    return f"in {tensor.external_data.get('location', '?')}" if tensor.is_external else ""


def statistics_rows(statistics: Statistics) -> list[tuple[str, str]]:
    rows = []
    for label in ("min", "max", "mean", "std"):
        if (value := getattr(statistics, label)) is not None:
            rows.append((label, f"{value:.6g}" if isinstance(value, float) else str(value)))
    counts = {"zeros": statistics.zeros, "NaN": statistics.nan, "infinite": statistics.inf}
    for label, count in counts.items():
        if count:
            rows.append((label, f"{count:,} ({100 * count / statistics.count:.3g}%)"))
    return rows


def other_metadata(metadata: Mapping[str, str]) -> list[tuple[str, str]]:
    """The entries that have no row of their own among the properties."""
    return [(key, value) for key, value in metadata.items() if key not in _METADATA_ROWS]


def denotation(declared: Type | None, metadata: Mapping[str, str]) -> str:
    """What a value stands for, such as `Image(Rgb8,Linear)`."""
    if declared is None:
        return ""
    name = _DENOTATIONS.get(declared.denotation, declared.denotation)
    details = [metadata[key] for key in _IMAGE_KEYS if metadata.get(key)]
    return f"{name}({','.join(details)})" if name == "Image" and details else name


def format_value(value: Any) -> str:
    """One element, from Python or numpy, with the fewest digits that identify it."""
    if isinstance(value, str):
        return '"' + printable(value.replace("\\", "\\\\")).replace('"', '\\"') + '"'
    plain = value.item() if hasattr(value, "item") else value
    if isinstance(plain, bool):
        return "true" if plain else "false"
    if isinstance(plain, complex):
        imaginary = format_value(value.imag)
        return f"{format_value(value.real)}{'' if imaginary[0] == '-' else '+'}{imaginary}j"
    if isinstance(plain, float) and not math.isfinite(plain):
        return non_finite_name(plain)
    return str(value)


def small_values_text(values: Sequence[Any] | None, shape: Sequence[object]) -> str:
    """A scalar or a few numbers, as `= 0.5` or `= [1, 2]`; nothing for more."""
    if values is None or len(values) > _MOST_INLINE_VALUES or len(shape) > 1:
        return ""
    return f"= [{_brief(values)}]" if shape else f"= {_brief(values)}"


def is_default(attribute: Attribute, schema: Schema | None) -> bool:
    """Floats are compared as the file holds them, in 32 bits."""
    known = schema.attributes.get(attribute.name) if schema else None
    if known is None or known.default is None or isinstance(attribute.stored, Run):
        return False
    if attribute.type is known.type and known.type.item is AttributeType.FLOAT:
        defaults = known.default if known.type.is_list else (known.default,)
        return FLOAT.pack(attribute.items) == FLOAT.pack(defaults)
    return bool(known.default == attribute.stored)


def attribute_text(attribute: Attribute, *, exact: bool = False) -> str:
    """A value in a few characters. Subgraphs, which are drawn, give nothing.

    `exact` is for telling two values apart: floats have all their digits, and lists are longer.
    """
    kind = attribute.type.item
    if attribute.reference:
        return f"@{attribute.reference}"
    if attribute.stored is None or kind is AttributeType.GRAPH:
        return ""
    if exact and len(attribute.items) > MOST_EXACT_ITEMS:
        return f"{kind}[{len(attribute.items)}]"
    if not exact and (
        isinstance(attribute.stored, Run) or len(attribute.items) > _MOST_INLINE_VALUES
    ):
        return str(attribute.type)
    if attribute.name == "to" and attribute.type is AttributeType.INT:
        return str(DType(attribute.value))
    text = _brief(attribute.items, exact=exact)
    return f"[{text}]" if attribute.type.is_list else text


def _brief(values: Sequence[Any], *, exact: bool = False) -> str:
    def text(value: Any) -> str:
        if isinstance(value, float) and math.isfinite(value):
            return str(DType.FLOAT32.numpy().type(value)) if exact else f"{value:.5g}"
        if isinstance(value, int) and value in _ENDS and not exact:
            return _ENDS[value]
        if isinstance(value, bytes):
            return value[:200].decode("utf-8", "surrogateescape")
        return (
            format_value(value)
            if isinstance(value, int | float)
            else str(getattr(value, "type", value))
        )

    return ", ".join(map(text, values))


def nested_lines(cells: Sequence[str], shape: Sequence[int], width: int = 96) -> Iterator[str]:
    """The first elements of a tensor, in brackets by its shape, and `...` if more follow."""
    size, rank = math.prod(shape), len(shape)
    if not rank or not cells:
        yield cells[0] if cells else "..." if size else "[]"
        return
    cell_width = min(max(map(len, cells)), 24)
    per_line = max(1, (width - rank) // (cell_width + 2))
    strides = [math.prod(shape[axis:]) for axis in range(rank)]
    for row in range(0, len(cells), shape[-1]):
        row_end = min(row + shape[-1], len(cells))
        for start in range(row, row_end, per_line):
            stop = min(start + per_line, row_end)
            opening = "[" * sum(start % stride == 0 for stride in strides)
            closing = "]" * sum(stop % stride == 0 for stride in strides)
            if stop == len(cells) < size:
                closing += ", ..." + "]" * (rank - len(closing))
            elif stop < size:
                closing += ","
            items = ", ".join(cell.rjust(cell_width) for cell in cells[start:stop])
            yield f"{opening:>{rank}}{items}{closing}"
