"""The values that attributes may have. Signatures say that only in prose."""

from __future__ import annotations

DTYPE_ATTRIBUTES = frozenset({"to", "dtype", "output_dtype", "output_datatype"})

_WINDOWED = "Conv ConvInteger QLinearConv ConvTranspose AveragePool MaxPool LpPool"

_CHOICES = {
    (op_type, name): tuple(choices.split(" "))
    for op_types, name, choices in (
        (_WINDOWED, "auto_pad", "NOTSET SAME_UPPER SAME_LOWER VALID "),
        ("RNN GRU LSTM", "direction", "forward reverse bidirectional"),
        ("BitShift", "direction", "LEFT RIGHT"),
        ("DepthToSpace SpaceToDepth", "mode", "DCR CRD"),
        ("Pad", "mode", "constant reflect edge wrap"),
        ("Resize", "mode", "nearest linear cubic"),
        ("Resize", "nearest_mode", "round_prefer_floor round_prefer_ceil floor ceil "),
        ("Resize", "keep_aspect_ratio_policy", "stretch not_larger not_smaller"),
        (
            "Resize",
            "coordinate_transformation_mode",
            "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric "
            "tf_half_pixel_for_nn tf_crop_and_resize",
        ),
        ("GridSample", "padding_mode", "zeros border reflection"),
        ("Cast CastLike", "round_mode", "up down nearest"),
        ("CausalConvWithState", "activation", "none silu swish"),
        ("RoiAlign", "mode", "avg max"),
        ("Gelu", "approximate", "none tanh"),
        ("ScatterElements ScatterND", "reduction", "none add mul max min"),
        ("StringNormalizer", "case_change_action", "LOWER UPPER NONE"),
        ("TfIdfVectorizer", "mode", "TF IDF TFIDF"),
        ("TensorScatter", "mode", "linear circular"),
    )
    for op_type in op_types.split()
}

UNBOUNDED = 2**63
_POSITIVE, _NOT_NEGATIVE, _FLAG = range(1, UNBOUNDED), range(UNBOUNDED), range(2)

_RANGES = {
    (op_type, name): allowed
    for op_types, names, allowed in (
        ("CumSum", "exclusive reverse", _FLAG),
        ("Mod", "fmod", _FLAG),
        ("NonMaxSuppression", "center_point_box", _FLAG),
        ("ReverseSequence", "batch_axis time_axis", _FLAG),
        ("LpNormalization", "p", range(1, 3)),
        (_WINDOWED, "strides dilations kernel_shape group", _POSITIVE),
        (_WINDOWED, "pads output_padding", _NOT_NEGATIVE),
        ("DepthToSpace SpaceToDepth", "blocksize", _POSITIVE),
        ("RNN GRU LSTM", "hidden_size", _POSITIVE),
        ("LRN", "size", _POSITIVE),
        ("Split", "num_outputs", _POSITIVE),
        ("GroupNormalization", "num_groups", _POSITIVE),
        ("Transpose", "perm", _NOT_NEGATIVE),
    )
    for op_type in op_types.split()
    for name in names.split()
}


def choices_of(op_type: str, attribute: str, opset: int) -> tuple[str, ...]:
    """The words that a string attribute takes, or nothing if they are not known."""
    if (op_type, attribute) == ("GridSample", "mode"):
        return ("linear", "nearest", "cubic") if opset >= 20 else ("bilinear", "nearest", "bicubic")
    return _CHOICES.get((op_type, attribute), ())


def range_of(op_type: str, attribute: str) -> range | None:
    """The numbers that an integer attribute, or each item of a list, takes."""
    return _RANGES.get((op_type, attribute))
