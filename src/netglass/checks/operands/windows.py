"""Convolutions, pools and resampling."""

from __future__ import annotations

from netglass.checks.operands.demands import (
    demand,
    match,
    named,
    require,
    require_rank,
    require_shape,
)
from netglass.limits import MAX_RANK
from netglass.operators.call import Call
from netglass.operators.facts import show_shape
from netglass.operators.values import values_of

_CONVOLUTIONS = "Conv ConvInteger QLinearConv ConvTranspose"
_POOLS = "AveragePool MaxPool LpPool"
_PER_AXIS = {"kernel_shape": 1, "strides": 1, "dilations": 1, "output_padding": 1, "pads": 2}


@demand(f"{_CONVOLUTIONS} {_POOLS} MaxUnpool GlobalAveragePool GlobalMaxPool GlobalLpPool")
def settings_per_axis(call: Call) -> None:
    require_rank(call, 0, range(3, MAX_RANK + 1), "a batch, channels and one axis or more")
    axes = len(call.shape(0)) - 2
    for name, each in _PER_AXIS.items():
        if (given := call.ints(name)) and len(given) != axes * each:
            require(False, f"{named(call, 0)} needs {axes * each} {name}, not {list(given)}")


@demand(_CONVOLUTIONS)
def padded_one_way(call: Call) -> None:
    is_automatic = call.text("auto_pad") not in ("", "NOTSET")
    require(not (is_automatic and call.ints("pads")), "it has both pads and auto_pad")


@demand(_CONVOLUTIONS)
def convolution(call: Call) -> None:
    op_type, group = call.node.op_type, call.integer("group", 1)
    at, bias = {"QLinearConv": (3, 8), "ConvInteger": (1, None)}.get(op_type, (1, 2))
    weights, is_transposed = call.shape(at), op_type == "ConvTranspose"
    if (data := call.input(0).shape) is not None:
        require_rank(call, at, [len(data)], f"the rank of {named(call, 0)}")
        taken = weights[0] if is_transposed else weights[1] * group
        groups = f" in {group} groups" * (group > 1)
        match(
            call,
            data[1],
            taken,
            lambda: (
                f"{named(call, 0)} has {data[1]} channels, "
                f"and {named(call, at)} takes {taken}{groups}"
            ),
        )
    if isinstance(weights[0], int):
        require(weights[0] % group == 0, f"{named(call, at)} can't be split into {group} groups")
    if kernel := call.ints("kernel_shape"):
        require_shape(call, at, (*weights[:2], *kernel), f"for kernel_shape {list(kernel)}")
    if bias is not None:
        made = weights[1] * group if is_transposed else weights[0]
        require_shape(call, bias, [made], "a value for each output channel")


@demand(_POOLS)
def pads_within_kernel(call: Call) -> None:
    kernel, pads = call.ints("kernel_shape"), call.ints("pads")
    fits = all(pad < size for pad, size in zip(pads, [*kernel, *kernel], strict=False))
    require(fits, f"pads {list(pads)} must be smaller than the kernel {list(kernel)}")


@demand("Resize")
def resize(call: Call) -> None:
    positions = (2, 3) if call.opset >= 11 else (1,)
    given = [at for at in positions if call.has(at) and call.input(at).size != 0]
    require(given, "it needs scales or sizes")
    known = [at for at in given if isinstance(call.input(at).size, int)]
    require(len(known) < 2, "it takes scales or sizes, not both")
    if call.text("mode") == "cubic":
        require_rank(call, 0, (2, 4), "rank 2 or 4 for the mode cubic")
    axes = len(call.ints("axes") or call.shape(0))
    for at in known:
        require_shape(call, at, [axes], "a value for each axis")
        numbers = [v for v in values_of(call.input(at)) or () if isinstance(v, int | float)]
        is_positive = min(numbers, default=1) > 0 or 0 in call.shape(0)
        require(is_positive, f"{named(call, at)} must be above zero, not {numbers}")


@demand("DepthToSpace SpaceToDepth")
def whole_blocks(call: Call) -> None:
    shape, block = call.shape(0, rank=4), call.integer("blocksize")
    is_depth = call.node.op_type == "DepthToSpace"
    sizes, divisor = (shape[1:2], block**2) if is_depth else (shape[2:], block)
    for size in sizes:
        if isinstance(size, int):
            require(
                size % divisor == 0, f"{size} in {show_shape(shape)} is no multiple of {divisor}"
            )


@demand("GridSample")
def grid(call: Call) -> None:
    data, points = call.shape(0), call.shape(1)
    wanted = (data[0], *points[1:-1], len(data) - 2)
    require_shape(call, 1, wanted, f"to sample {named(call, 0)}")
