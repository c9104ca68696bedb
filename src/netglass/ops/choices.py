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
        ("DepthToSpace", "mode", "DCR CRD"),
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
        ("RoiAlign", "mode", "avg max"),
        ("Gelu", "approximate", "none tanh"),
        ("ScatterElements ScatterND", "reduction", "none add mul max min"),
        ("StringNormalizer", "case_change_action", "LOWER UPPER NONE"),
        ("TfIdfVectorizer", "mode", "TF IDF TFIDF"),
        ("TensorScatter", "mode", "linear circular"),
    )
    for op_type in op_types.split()
}

_LOWEST = {
    (op_type, name): lowest
    for op_types, names, lowest in (
        (_WINDOWED, "strides dilations kernel_shape group", 1),
        (_WINDOWED, "pads output_padding", 0),
        ("DepthToSpace SpaceToDepth", "blocksize", 1),
        ("RNN GRU LSTM", "hidden_size", 1),
        ("LRN", "size", 1),
        ("Split", "num_outputs", 1),
        ("GroupNormalization", "num_groups", 1),
        ("Transpose", "perm", 0),
    )
    for op_type in op_types.split()
    for name in names.split()
}


def choices_of(op_type: str, attribute: str, opset: int) -> tuple[str, ...]:
    """The words that a string attribute takes, or nothing if they are not known."""
    if (op_type, attribute) == ("GridSample", "mode"):
        return ("linear", "nearest", "cubic") if opset >= 20 else ("bilinear", "nearest", "bicubic")
    return _CHOICES.get((op_type, attribute), ())


def lowest_of(op_type: str, attribute: str) -> int | None:
    return _LOWEST.get((op_type, attribute))
