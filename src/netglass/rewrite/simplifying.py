"""The passes that simplify a model, in the order in which they run."""

from __future__ import annotations

from netglass.rewrite.passes.activations import fuse_gelu, fuse_hard_swish
from netglass.rewrite.passes.branches import inline_if
from netglass.rewrite.passes.casts import merge_casts
from netglass.rewrite.passes.cleanup import constants_to_weights, merge_weights, remove_dead_nodes
from netglass.rewrite.passes.concats import merge_concats
from netglass.rewrite.passes.constant_folding import fold_constants
from netglass.rewrite.passes.duplicates import remove_duplicates
from netglass.rewrite.passes.linear import fold_factors, fold_scales, fuse_gemm
from netglass.rewrite.passes.no_ops import remove_no_ops
from netglass.rewrite.passes.normalizations import fuse_layer_norm, fuse_rms_norm
from netglass.rewrite.passes.pads import fold_pads
from netglass.rewrite.passes.reshapes import merge_reshapes
from netglass.rewrite.passes.shape_operands import fix_shape_operands
from netglass.rewrite.passes.shapes import fold_shapes
from netglass.rewrite.passes.slices import merge_slices
from netglass.rewrite.passes.transposes import merge_transposes, unfold_batch_axes

PASSES = {
    each.name: each
    for each in (
        remove_dead_nodes,
        constants_to_weights,
        inline_if,
        remove_no_ops,
        fix_shape_operands,
        fold_shapes,
        unfold_batch_axes,
        merge_transposes,
        merge_reshapes,
        merge_casts,
        merge_slices,
        merge_concats,
        fold_constants,
        fuse_layer_norm,
        fuse_rms_norm,
        fuse_gelu,
        fuse_hard_swish,
        fuse_gemm,
        fold_pads,
        fold_scales,
        fold_factors,
        merge_weights,
        remove_duplicates,
    )
}
