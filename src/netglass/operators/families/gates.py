"""onnxruntime's fused gates, and its mixing of several residual streams."""

from __future__ import annotations

from netglass.operators.call import Call
from netglass.operators.categories import Category
from netglass.operators.choices import NOT_NEGATIVE, words
from netglass.operators.demands import needs, require_multiple, require_shape, when_given
from netglass.operators.entry import define
from netglass.operators.layout import Bindings, Layout
from netglass.operators.shapes import all_like_input, like_input

_GATES = "*rows branches | *rows branches 1 | *rows branches width"


def _streams(call: Call, **others: str) -> Bindings:
    """The streams are [..., branches, width], or flattened if num_branches is given."""
    port = "streams" if call.has("streams") else "X"
    if branches := call.integer("num_branches", 0):
        flat = {
            name: text.replace(_GATES, f"{_GATES} | *rows branches*width")
            for name, text in others.items()
        }
        return Layout("width > 0", **{port: "*rows branches*width"}, **flat)(
            call, branches=branches
        )
    return Layout("branches > 0; width > 0", **{port: "*rows branches width"}, **others)(call)


def _gated_add(call: Call) -> None:
    gate = "*rows depth" if call.has("gate_weight") else "*rows 1"
    Layout(X="*rows width", Y="*rows width", gate=gate, gate_weight="depth 1")(call)


def _whole_groups(call: Call) -> None:
    width, group = call.shape(0, least=1)[-1], call.input("scale").size
    if group is not None:
        require_multiple(width, group, f"{call.named(0)} is no multiple of {call.named('scale')}")
    require_shape(call, "gate", call.shape(0), f"like {call.named(0)}")


_BRANCHES = {"num_branches": NOT_NEGATIVE}
_ENGRAM = Layout(
    key="batch length streams width",
    query="batch length streams width",
    value="batch length width",
    key_norm_scale="streams width",
    query_norm_scale="streams width",
    conv_norm_scale="streams width",
)

define("ms:GatedAdd", Category.MATH, like_input, demands=[_gated_add])
define(
    "ms:GatedRMSNorm",
    Category.NORMALIZATION,
    like_input,
    accepts={"activation": words("silu swish sigmoid")},
    demands=[_whole_groups],
)
define(
    "ms:EngramGate",
    Category.ACTIVATION,
    all_like_input,
    demands=[_ENGRAM, when_given("gated_value_normed", needs("conv_norm_scale"))],
)
define(
    "ms:BranchwiseRMSNorm",
    Category.NORMALIZATION,
    like_input,
    accepts=_BRANCHES,
    demands=[lambda call: _streams(call, scale="width | branches*width | branches width")],
)
define(
    "ms:HyperConnectionPreMix",
    Category.MATH,
    lambda call: _streams(call, pre_mix=_GATES).shape("*rows width"),
    accepts=_BRANCHES,
)
define(
    "ms:HyperConnectionPostMix",
    Category.MATH,
    like_input,
    accepts=_BRANCHES,
    demands=[
        lambda call: _streams(
            call, block_output="*rows width", post_mix=_GATES, stream_mix="*rows branches branches"
        )
    ],
)
