"""Operators by what they are for, in few enough kinds to give each a colour."""

from enum import StrEnum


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
