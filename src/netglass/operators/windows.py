"""A window that slides over the axes after batch and channels, as in a convolution or a pool."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from netglass.operators.call import Call, ShapeConflictError
from netglass.operators.choices import NOT_NEGATIVE, POSITIVE, Settings, words
from netglass.operators.sizes import Expr, Size, ceil_divide, lowest, smaller

WINDOW_SETTINGS: Settings = {
    "auto_pad": words("NOTSET SAME_UPPER SAME_LOWER VALID "),
    "strides dilations kernel_shape group": POSITIVE,
    "pads output_padding": NOT_NEGATIVE,
}


class Window(NamedTuple):
    """Along one axis."""

    reach: Size
    """From its first element to its last, with dilation."""
    stride: int
    before: Size
    after: Size


def per_axis(call: Call, name: str, count: int, default: int) -> Sequence[int]:
    given = call.ints(name, [default] * count)
    if len(given) != count:
        raise ShapeConflictError(f"{call.named(0)} needs {count} {name}, not {list(given)}")
    return given


def windows(call: Call, kernel: Sequence[Size], pads: Sequence[Size] = ()) -> list[Window]:
    rank = len(kernel)
    pads = pads or per_axis(call, "pads", 2 * rank, 0)
    pads = [0] * 2 * rank if call.text("auto_pad") == "VALID" else pads
    dilations, strides = per_axis(call, "dilations", rank, 1), per_axis(call, "strides", rank, 1)
    return [
        Window(
            (kernel[axis] - 1) * dilations[axis] + 1, strides[axis], pads[axis], pads[rank + axis]
        )
        for axis in range(rank)
    ]


def pads_to_same_size(call: Call) -> bool:
    return call.text("auto_pad").startswith("SAME")


def positions(call: Call, sizes: Sequence[Size], kernel: Sequence[Size]) -> list[Size]:
    """How many places the window takes along each axis."""
    counts = []
    for size, (reach, stride, before, after) in zip(sizes, windows(call, kernel), strict=True):
        room = size + before + after - reach
        if pads_to_same_size(call):
            counts.append(ceil_divide(size, stride))
        elif call.flag("ceil_mode"):  # A last window may hang over, but not start in padding.
            count, spare = ceil_divide(room, stride) + 1, reach - after
            starts_inside = isinstance(spare, int) and spare >= stride
            counts.append(
                count if starts_inside else smaller(count, ceil_divide(size + before, stride))
            )
        elif "Pool" in call.node.op_type and stride > 1:
            counts.append(_pool_steps(call, size, room, stride) + 1)
        else:
            counts.append(room // stride + 1)
    return counts


def _pool_steps(call: Call, size: Size, room: Size, stride: int) -> Size:
    """onnx and onnxruntime round towards zero, so a window that overhangs may still get a place.

    A formula leaves that out. That will do to show it, but not where sizes may be anything.
    """
    if isinstance(room, int):
        return -(-room // stride) if room < 0 else room // stride
    may_overhang = lowest(room - size) + max(lowest(size), 1) < 0
    return call.fresh() - 1 if may_overhang and _is_for_any_feed(size) else room // stride


def _is_for_any_feed(size: Size) -> bool:
    """Whether a symbol in it may be 0. In what is only shown, those of the inputs are 1 or more."""
    atoms = [atom for term in size.terms for atom in term] if isinstance(size, Expr) else []
    return any(any(map(_is_for_any_feed, a.arguments)) if a.op else a.low < 1 for a in atoms)
