"""Element types."""

from __future__ import annotations

from enum import IntEnum
from typing import TYPE_CHECKING, Any

from netglass.errors import UsageError
from netglass.text import quoted, suggestion

if TYPE_CHECKING:
    import numpy as np


class DType(IntEnum):
    """An element type, numbered as in ONNX. `str` gives its name: `float32`.

    A number from a later ONNX is kept too, as a type that is not `known`.
    """

    bits: int
    """Bits per element in a file; 0 for strings and unknown types."""
    kind: str
    """`float`, `int`, `uint`, `bool`, `complex` or `string`; empty if unknown."""
    ml_dtypes_name: str

    def __new__(cls, code: int, bits: int = 0, kind: str = "", ml_dtypes_name: str = "") -> DType:
        member = int.__new__(cls, code)
        member._value_ = code
        member.bits = bits
        member.kind = kind
        member.ml_dtypes_name = ml_dtypes_name
        return member

    UNDEFINED = 0
    FLOAT32 = 1, 32, "float"
    UINT8 = 2, 8, "uint"
    INT8 = 3, 8, "int"
    UINT16 = 4, 16, "uint"
    INT16 = 5, 16, "int"
    INT32 = 6, 32, "int"
    INT64 = 7, 64, "int"
    STRING = 8, 0, "string"
    BOOL = 9, 8, "bool"
    FLOAT16 = 10, 16, "float"
    FLOAT64 = 11, 64, "float"
    UINT32 = 12, 32, "uint"
    UINT64 = 13, 64, "uint"
    COMPLEX64 = 14, 64, "complex"
    COMPLEX128 = 15, 128, "complex"
    BFLOAT16 = 16, 16, "float", "bfloat16"
    FLOAT8E4M3FN = 17, 8, "float", "float8_e4m3fn"
    FLOAT8E4M3FNUZ = 18, 8, "float", "float8_e4m3fnuz"
    FLOAT8E5M2 = 19, 8, "float", "float8_e5m2"
    FLOAT8E5M2FNUZ = 20, 8, "float", "float8_e5m2fnuz"
    UINT4 = 21, 4, "uint", "uint4"
    INT4 = 22, 4, "int", "int4"
    FLOAT4E2M1 = 23, 4, "float", "float4_e2m1fn"
    FLOAT8E8M0 = 24, 8, "float", "float8_e8m0fnu"
    UINT2 = 25, 2, "uint", "uint2"
    INT2 = 26, 2, "int", "int2"
    FLOAT6E2M3 = 27, 6, "float", "float6_e2m3fn"
    FLOAT6E3M2 = 28, 6, "float", "float6_e3m2fn"

    @classmethod
    def _missing_(cls, value: object) -> DType | None:
        if not isinstance(value, int):
            return None
        unknown = int.__new__(cls, value)
        unknown._name_, unknown._value_ = f"UNKNOWN({value})", value
        unknown.bits, unknown.kind, unknown.ml_dtypes_name = 0, "", ""
        return unknown

    @classmethod
    def of(cls, spec: Any) -> DType:
        """The type for a name (`"bfloat16"`), an ONNX number, or a numpy or ml_dtypes type."""
        if isinstance(spec, int):
            return cls(spec)
        if isinstance(spec, str):
            if spec.lower() in _BY_NAME:
                return _BY_NAME[spec.lower()]
            advice = suggestion(spec, _BY_NAME) or "name one such as 'float32' or 'int64'"
            raise UsageError(f"{quoted(spec)} is not an element type", help=advice)
        import numpy as np

        try:
            dtype = np.dtype(spec)
        except (TypeError, ValueError):
            raise UsageError(f"{spec!r} is not an element type") from None
        if dtype.kind in "OSUT":
            return cls.STRING
        if spec is None or dtype.name not in _BY_NAME:
            raise UsageError(f"ONNX has no element type for {spec}", help="cast it first")
        return _BY_NAME[dtype.name]

    @property
    def known(self) -> bool:
        return bool(self.kind)

    @property
    def is_integer(self) -> bool:
        return self.kind in ("int", "uint")

    @property
    def typed_field(self) -> str:
        """The field that holds such values when `raw_data` doesn't."""
        return _TYPED_FIELDS.get(self, "int32_data")

    def holds(self, narrow: DType) -> bool:
        """Whether each value of another type is surely one of this type."""
        if narrow is self or (narrow is DType.BOOL and (self.is_integer or self in _EXACT_BITS)):
            return True
        if narrow.kind == "float":
            return self in (DType.FLOAT32, DType.FLOAT64) and narrow.bits < self.bits
        if self in _EXACT_BITS:
            return narrow.is_integer and narrow.bits <= _EXACT_BITS[self]
        return narrow.is_integer and self.kind in ("int", narrow.kind) and narrow.bits < self.bits

    def byte_size(self, count: int) -> int:
        """The bytes that `count` elements take in a file."""
        return (count * self.bits + 7) // 8

    def numpy(self) -> np.dtype[Any]:
        """The numpy type. Strings are objects, and the narrow types come from ml_dtypes."""
        import numpy as np

        if not self.known:
            raise UsageError(f"element type {self} has no numpy type")
        if self.ml_dtypes_name:
            import ml_dtypes  # Slow to import, so only for the types that need it.

            narrow: np.dtype[Any] = np.dtype(getattr(ml_dtypes, self.ml_dtypes_name))
            return narrow
        return np.dtype(object if self is DType.STRING else str(self)).newbyteorder("<")

    def __str__(self) -> str:
        return self._name_.lower()

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    def __repr__(self) -> str:
        return f"DType.{self._name_}"


_BY_NAME = {
    **{str(dtype): dtype for dtype in DType if dtype.known},
    **{dtype.ml_dtypes_name: dtype for dtype in DType if dtype.ml_dtypes_name},
    "float": DType.FLOAT32,
    "double": DType.FLOAT64,
}

_EXACT_BITS = {DType.FLOAT16: 11, DType.FLOAT32: 24, DType.FLOAT64: 53}
"""Of the integers that each holds without rounding."""

_TYPED_FIELDS = {
    DType.FLOAT32: "float_data",
    DType.COMPLEX64: "float_data",
    DType.FLOAT64: "double_data",
    DType.COMPLEX128: "double_data",
    DType.INT64: "int64_data",
    DType.UINT32: "uint64_data",
    DType.UINT64: "uint64_data",
    DType.STRING: "string_data",
}
