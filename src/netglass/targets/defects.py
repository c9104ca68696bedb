"""Kernels of old releases of onnxruntime that fail on nodes which later releases run."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from netglass.model.graph import Node
from netglass.model.types import OptionalType, SequenceType, Type
from netglass.operators.facts import Fact
from netglass.operators.sizes import Size, lowest
from netglass.targets.onnxruntime import Release

_REDUCTIONS = "L1 L2 LogSum LogSumExp Max Mean Min Prod Sum SumSquare"

_Facts: TypeAlias = Callable[[str], Fact]


class Defect(NamedTuple):
    op_types: tuple[str, ...]
    first: str
    mended: str
    """The first release with it, and the first without, as found by running each wheel."""
    what: str
    """It follows the operator's name."""
    strikes: Callable[[Node, _Facts], bool | None]
    """None if that depends on what the model is fed."""


def _reduces_nothing(node: Node, fact: _Facts) -> bool | None:
    """An open size is taken to be at least 1, as in every check."""
    if fact(node.inputs[0]).size != 0:
        return False
    size = fact(node.outputs[0]).size
    return size != 0 if isinstance(size, int) else None


def _drops_an_empty_axis(node: Node, fact: _Facts) -> bool | None:
    return not node.get("keepdims", 1) and _reduces_nothing(node, fact)


def _crops_past_the_end(node: Node, fact: _Facts) -> bool | None:
    pads = fact(node.inputs[1]).values if node.inputs[1:] else node.get("pads", ())
    if not isinstance(pads, tuple | list) or not all(isinstance(pad, Size) for pad in pads):
        return None
    shape = fact(node.inputs[0]).shape
    if all(lowest(pad) >= 0 for pad in pads):
        return False
    if shape is None or len(pads) != 2 * len(shape):
        return None
    left = [size + pad for size, pad in zip(shape * 2, pads, strict=True)]
    return any(isinstance(size, int) and size < 0 for size in left)


def _rotates_a_part_without_heads(node: Node, fact: _Facts) -> bool:
    return bool(node.get("rotary_embedding_dim")) and not node.get("num_heads")


_DEFECTS = (
    Defect(
        tuple(f"Reduce{name}" for name in _REDUCTIONS.split()),
        "1.0",
        "1.17",
        "that drops an empty axis",
        _drops_an_empty_axis,
    ),
    Defect(("ReduceMax",), "1.17", "1.21", "over an empty axis", _reduces_nothing),
    Defect(("Pad",), "1.0", "1.24", "that crops more than an axis has", _crops_past_the_end),
    Defect(
        ("RotaryEmbedding",),
        "1.23",
        "1.24",
        "with rotary_embedding_dim and no num_heads",
        _rotates_a_part_without_heads,
    ),
)


def defects_of(release: Release) -> dict[str, Defect]:
    """By operator."""
    return {
        op_type: each
        for each in _DEFECTS
        if release.is_older_than(each.mended) and not release.is_older_than(each.first)
        for op_type in each.op_types
    }


def can_feed(release: Release, declared: Type | None) -> bool:
    """Before 1.18, the Python API can't take an optional sequence."""
    if isinstance(declared, OptionalType) and isinstance(declared.element, SequenceType):
        return not release.is_older_than("1.18")
    return True
