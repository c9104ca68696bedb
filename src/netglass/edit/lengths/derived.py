"""Pads and scales that an exporter worked out from a size, and wrote as ordinary numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from netglass.edit.lengths.visit import LengthVisit, TracedAxis
from netglass.edit.tracing.plan import Measure, Substitute
from netglass.model.attribute_values import make_attribute
from netglass.operators.call import Call
from netglass.operators.facts import Fact
from netglass.operators.sizes import Size

WINDOWED = ("Conv", "ConvInteger", "QLinearConv", "MaxPool", "AveragePool", "LpPool")
_STALE = "has pads that make it SAME at the former size, and not at every other"


def windowed(visit: LengthVisit) -> list[Fact]:
    _follow_window(visit)
    return visit.outputs()


def pad(visit: LengthVisit) -> list[Fact]:
    _follow_pad(visit)
    return visit.outputs()


def _follow_window(visit: LengthVisit) -> None:
    """TensorFlow's SAME depends on the size, and converters write the pads that it comes to.

    Only uneven pads are likely to be such. Pads of 0 are not, unless others in the model were.
    """
    call, image = visit.call, visit.extents(0)[2:]
    if call.text("auto_pad", "NOTSET") != "NOTSET" or call.integer("ceil_mode", 0):
        return
    pads = list(call.ints("pads", [0] * 2 * len(image)))
    if not _may_go_stale(call, image, pads):
        return
    is_uneven = pads[: len(image)] != pads[len(image) :]
    visit.memory.has_same_pads |= is_uneven
    if not any(pads) and not visit.memory.has_same_pads:
        return
    new = _same_pads(call, [each.new for each in image])
    if new == pads and not visit.memory.is_free:
        return
    if not visit.choose(("SAME", is_uneven), [is_uneven, not is_uneven]):
        return
    if new is None or (visit.memory.is_free and not _takes_auto_pad(call)):
        visit.doubt(_STALE)
        return
    kept = [each for each in call.node.attributes if each.name not in ("pads", "auto_pad")]
    name, value = ("auto_pad", "SAME_UPPER") if visit.memory.is_free else ("pads", new)
    node = replace(call.node, attributes=[*kept, make_attribute(name, value)])
    visit.patch(Substitute(node.op_type, tuple(node.attributes)))
    visit.call = call.with_inputs(call.inputs)
    visit.call.node = node


def _follow_pad(visit: LengthVisit) -> None:
    """The same pads in a node of their own, as Keras and timm write them."""
    call, data = visit.call, visit.extents(0)
    baked, rank = visit.baked(1, "pads"), len(data)
    if len(baked) != 2 * rank or call.has(3):
        return
    if not any(
        each.has_changed and baked[at] + 1 == baked[at + rank] for at, each in enumerate(data)
    ):
        return
    scope, image = visit.frame.scope, data[2:]
    slots = [*range(2, rank), *range(rank + 2, 2 * rank)]
    pads, positions = [baked[at] for at in slots], scope.consumers.get(call.node.outputs[0], [])
    window = visit.frame.call_at(positions[0]) if len(positions) == 1 else None
    if window is None or window.node.op not in WINDOWED:
        if rank == 4 and window and window.node.op == "Transpose":  # Its channels are still last.
            visit.doubt(_STALE)
        return
    if any(window.ints("pads")) or not _may_go_stale(window, image, pads):
        return
    new = None if visit.memory.is_free else _same_pads(window, [each.new for each in image])
    if new is None:
        visit.doubt(_STALE)
    elif new != pads and visit.choose(("SAME", True), [True, False]):
        items = {at: (n, Measure(n)) for at, n in zip(slots, new, strict=True)}
        visit.rewrite(1, items, "pads")


def _may_go_stale(window: Call, image: list[TracedAxis], pads: list[int]) -> bool:
    """Whether the pads were SAME's. Those follow the size only on an axis with a stride."""
    axes = zip(image, window.ints("strides"), strict=False)
    is_strided = any(each.has_changed and stride > 1 for each, stride in axes)
    return is_strided and pads == _same_pads(window, [each.old for each in image])


def _takes_auto_pad(window: Call) -> bool:
    """onnxruntime refuses it for a dilated window, and may crop if the windows leave gaps."""
    axes = zip(_kernel(window), window.ints("strides"), strict=False)
    is_gapless = all(isinstance(width, int) and width >= stride for width, stride in axes)
    return is_gapless and set(window.ints("dilations", [1])) == {1}


def _kernel(window: Call) -> Sequence[Size]:
    weight = window.input(3 if window.node.op == "QLinearConv" else 1).shape or ()
    return window.ints("kernel_shape") or weight[2:]


def _same_pads(window: Call, sizes: Sequence[Size]) -> list[int] | None:
    """None if a size is not a number."""
    kernel = _kernel(window)
    dilations = window.ints("dilations", [1] * len(sizes))
    totals = []
    for size, width, stride, dilation in zip(
        sizes, kernel, window.ints("strides"), dilations, strict=False
    ):
        if not isinstance(width, int) or (stride > 1 and not isinstance(size, int)):
            return None
        last = (size - 1) % stride if isinstance(size, int) else 0
        totals.append(max((width - 1) * dilation - last, 0))
    return [each // 2 for each in totals] + [each - each // 2 for each in totals]


def doubt_scales(visit: LengthVisit, axes: Sequence[int]) -> None:
    """A factor that nobody would type, and that gave a whole size, was meant to give that size."""
    call, data = visit.call, visit.extents(0)
    scales = call.items("scales") or call.input("scales").values or ()
    former = visit.former.call.items("scales") or visit.former.call.input("scales").values
    for axis, scale in zip(axes, scales if scales == former else (), strict=False):
        size = data[axis].old
        if not (data[axis].has_changed and isinstance(size, int) and isinstance(scale, float)):
            continue
        is_round = scale <= 0 or _is_whole(scale * 2) or _is_whole(1 / scale)
        if not is_round and _is_whole(size * scale):
            visit.doubt(
                f"scales axis {axis} by {scale:.4g}, which may have been worked out to make "
                f"{size} into {round(size * scale)}"
            )
            return


def _is_whole(number: float) -> bool:
    return math.isclose(number, round(number), rel_tol=1e-4)
