"""Operators by what they are for, in few enough families to give each a colour."""

from __future__ import annotations

import re
from enum import StrEnum
from functools import lru_cache

from netglass.model.graph import canonical_domain
from netglass.operators.versions import ML_DOMAIN


class Category(StrEnum):
    LAYER = "layer"
    ACTIVATION = "activation"
    NORMALIZATION = "normalization"
    REDUCTION = "reduction"
    MATH = "math"
    SHAPE = "shape"
    QUANTIZATION = "quantization"
    CONTROL = "control"
    OTHER = "other"


# By name alone, so that quantised, fused and vendors' variants fall in with their originals.
# The first pattern that fits decides.
_PATTERNS = {
    Category.LAYER: r".*(Conv|MatMul|Gemm|Attention|LSTM|GRU|Embedding$|MoE).*|RNN|Einsum",
    Category.QUANTIZATION: r"(Dynamic|De|Re)?[Qq]uantize.*|Cast|CastLike|BitCast|Pack|Unpack",
    Category.NORMALIZATION: r"(?!Random|String).*Norm.*|LRN|.*Dropout",
    Category.ACTIVATION: r".*([Ee]lu|GLU|SiLU|Sigmoid|Swish|Soft(max|plus|sign))|Tanh|Hardmax|Mish"
    r"|Clip|Shrink|LUT",
    Category.REDUCTION: r".*([Pp]ool|Reduce|RoiAlign|Loss|Cum).*|Arg(Max|Min)|TopK|Unique"
    r"|NonMaxSuppression",
    Category.CONTROL: r"If|Loop|Scan|Sequence.*|.*(To|From)Sequence|Optional.*|StreamingCache",
    Category.SHAPE: r"Constant.*|(Gather|Scatter).*|.*(Pad|Scatter)|(QLinear)?Concat|Shape|Size"
    r"|Split|Reshape|Flatten|Squeeze|Unsqueeze|Expand|Slice|Transpose|Tile|Resize|Upsample"
    r"|DepthToSpace|SpaceToDepth|Col2Im|Compress|Identity|NonZero|OneHot|Range|EyeLike|Trilu"
    r"|ReverseSequence|GridSample|AffineGrid|InsertZeros",
    Category.MATH: r"(QLinear)?(Add|Mul|Where)|A?([Ss]in|[Cc]os|[Tt]an)h?|Bit.*|Log.*|Exp.*|Is.*"
    r"|(Greater|Less)(OrEqual)?|Equal|And|Or|Xor|Not|Abs|Neg|Sign|Sub|Div|Mod|Pow|Sqrt|Reciprocal"
    r"|Erf|Ceil|Floor|Round|Max|Min|Mean|Sum|Det|DFT|STFT|.*Window|MelWeightMatrix",
}


@lru_cache(maxsize=4096)
def category_of(domain: str, op_type: str) -> Category:
    if canonical_domain(domain) == ML_DOMAIN:
        is_model = re.search("Classifier|Regressor|TreeEnsemble", op_type)
        return Category.LAYER if is_model else Category.OTHER
    fits = (kind for kind, pattern in _PATTERNS.items() if re.fullmatch(pattern, op_type[:80]))
    return next(fits, Category.OTHER)
