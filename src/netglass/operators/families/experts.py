"""Mixtures of experts."""

from __future__ import annotations

from netglass.operators.call import Call, Result
from netglass.operators.categories import Category
from netglass.operators.choices import POSITIVE, between, one_of, words
from netglass.operators.demands import (
    needs,
    refuses,
    require,
    require_count,
    setting,
    when,
    when_given,
)
from netglass.operators.entry import define, unknown_macs
from netglass.operators.lanes import first_axis
from netglass.operators.layout import Layout
from netglass.operators.shapes import like_input
from netglass.operators.sizes import product


def _experts_fit(call: Call) -> None:
    bits = call.integer("expert_weight_bits", 0)
    found = Layout(
        input="... width",
        router_probs="rows experts",
        fc1_experts_weights="experts _ _",
        fc2_experts_weights="experts _ _",
        where="width > 0; k <= experts",
    )(call)
    Layout(input="_ _ | _ _ _")(call)
    rows = product(call.shape(0)[:-1])
    if bits == 3 or any(call.integer(f"fc{n}_expert_weight_bits", bits) != bits for n in (1, 2, 3)):
        return
    known = {"rows": rows, "width": found.size("width"), "pack": 8 // bits if bits else 1}
    fused = (
        2 if call.text("activation_type") == "swiglu" and not call.has("fc3_experts_weights") else 1
    )
    known["inner"] = (
        product(call.shape("fc2_experts_weights")[1:]) * known["pack"] // known["width"]
    )
    _WEIGHTS(call, fused=fused, **known)


def _one_width(call: Call) -> None:
    bits = call.integer("expert_weight_bits")
    widths = {call.integer(f"fc{layer}_expert_weight_bits", bits) for layer in (1, 2, 3)}
    require(len(widths) == 1, "all layers must have as many bits")
    is_raw = call.integer("weights_prepacked", -1) == 0
    require(3 not in widths or is_raw, "3 bits need weights_prepacked=0")


def _router(call: Call) -> list[Result]:
    *rows, experts = call.shape(0, least=2)
    experts = call.shape("projection_weight", 2)[0] if call.has("projection_weight") else experts
    require_count(call, "expert_bias", experts, "one for each expert")
    Layout("experts > 0; experts % n_group == 0; topk_group <= n_group; top_k <= experts")(
        call, experts=experts
    )
    return [(product(rows), experts)] * 3


# An older layout had the two last axes of the weights the other way round.
_WEIGHTS = Layout(
    router_probs="rows experts",
    fc1_experts_weights="experts fused*inner width//pack | experts width fused*inner//pack",
    fc2_experts_weights="experts width inner//pack | experts inner width//pack",
    fc1_experts_bias="experts fused*inner",
    fc2_experts_bias="experts width",
    fc1_scales="experts fused*inner | experts fused*inner _",
    fc2_scales="experts width | experts width _",
    where="inner > 0",
)
_SETTINGS = {"k": POSITIVE, "activation_type": words("relu gelu silu swiglu identity")}
_BITS = one_of(2, 3, 4, 8)
_LIMITS = [
    when(
        lambda call: call.text("activation_type") == "swiglu",
        "with swiglu",
        needs("swiglu_fusion"),
        setting("swiglu_fusion", one_of(1)),
    ),
    setting("swiglu_limit_after_activation", one_of(0)),
    refuses("fc3_experts_weights"),
]

define(
    "ms:MoE",
    Category.LAYER,
    like_input,
    accepts=_SETTINGS,
    demands=[_experts_fit],
    limits=_LIMITS,
    macs=unknown_macs,
    lanes=first_axis(1),
)
define(
    "ms:QMoE",
    Category.LAYER,
    like_input,
    accepts=_SETTINGS
    | {
        "expert_weight_bits fc1_expert_weight_bits": _BITS,
        "fc2_expert_weight_bits fc3_expert_weight_bits": _BITS,
        "weights_prepacked": between(-1, 1),
    },
    demands=[_experts_fit],
    limits=[
        *_LIMITS,
        _one_width,
        needs("fc1_scales fc2_scales"),
        setting("block_size", one_of(0, 16, 32, 64, 128, 256)),
    ],
    macs=unknown_macs,
    lanes=first_axis(1),
)
define(
    "ms:MoEGroupRouter",
    Category.LAYER,
    _router,
    accepts={"top_k n_group topk_group group_topk": POSITIVE},
    demands=[when_given("selection_scores", needs("router_weights"), refuses("router_probs"))],
)
