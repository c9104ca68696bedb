"""Reading the names, types and tensors of ONNX's textual syntax."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from netglass.formats.onnx.adapters import check_rank
from netglass.formats.onnx.messages import TENSOR, TYPE
from netglass.formats.onnx.schema import Nesting, Record
from netglass.formats.onnx.text import scanner as tokens
from netglass.formats.onnx.text.syntax_words import DTYPES, TYPE_WORDS
from netglass.model.dtypes import DType
from netglass.model.tensor import Tensor
from netglass.model.types import (
    Dim,
    MapType,
    OpaqueType,
    OptionalType,
    SequenceType,
    SparseTensorType,
    TensorType,
    Type,
)
from netglass.wire.scalars import INT64, Run, Scalar

_ONLY_NUMBERS = re.compile(r"\{([-+.,\s0-9a-zA-Z]++)\}")


class ValueReader(tokens.Scanner):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.nesting = Nesting()
        self.elided: list[str] = []
        """The tensors whose values the text gives as `...`."""

    def string(self) -> str:
        if self.kind != tokens.STRING:
            raise self.expected("a quoted string")
        text = self.take()[1:-1]
        return re.sub(r"\\(.)", r"\1", text, flags=re.DOTALL) if "\\" in text else text

    def byte_string(self) -> bytes:
        return self.string().encode("utf-8", "surrogateescape")

    def at_name(self) -> bool:
        return self.kind in (tokens.WORD, tokens.STRING)

    def name(self) -> str:
        if not self.at_name():
            raise self.expected("a name")
        return self.take() if self.kind == tokens.WORD else self.string()

    def dotted_name(self) -> list[str]:
        parts = [self.name()]
        while self.accept("."):
            parts.append(self.name())
        return parts

    def number(self, scalar: Scalar = INT64) -> Any:
        if scalar.fixed_size:
            return self.convert("a number", float)
        return self.convert("an integer", lambda token: scalar.check(int(token)))

    def entries(self) -> list[Record]:
        return [Record(key=key, value=value) for key, value in self.pairs(self.string)]

    def pairs(self, value: Callable[[], Any]) -> list[tuple[str, Any]]:
        self.expect("[")
        pairs = []
        for _ in self.until("]"):
            key = self.string()
            self.expect(":")
            pairs.append((key, value()))
        return pairs

    def at_type(self) -> bool:
        return self.token in TYPE_WORDS

    def type(self) -> Type:
        if self.token in DTYPES or not self.at_type():
            return self._tensor_type(TensorType)
        self.nesting.enter(TYPE)
        word = self.take()
        self.expect("(")
        found: Type
        if word == "sparse_tensor":
            found = self._tensor_type(SparseTensorType)
        elif word == "opaque":
            found = self._opaque_type()
        elif word == "map":
            key = self._dtype()
            self.expect(",")
            found = MapType(key, None if self.token == ")" else self.type())
        else:
            element = None if self.token == ")" else self.type()
            found = SequenceType(element) if word == "seq" else OptionalType(element)
        self.expect(")")
        self.nesting.leave(TYPE)
        return found

    def _dtype(self) -> DType:
        return self.convert("a type, such as float or int64", DTYPES.__getitem__)

    def _tensor_type(self, cls: Callable[..., TensorType]) -> TensorType:
        dtype = self._dtype()
        if self.token != "[":
            return cls(dtype, ())
        dims = tuple(self.listed("[", self._dim, "]"))
        check_rank(len(dims))
        return cls(dtype, dims or None)

    def _dim(self) -> Dim:
        return None if self.accept("?") else self.name() if self.at_name() else self.number()

    def _opaque_type(self) -> OpaqueType:
        first = ".".join(self.dotted_name()) if self.at_name() else ""
        if not self.accept(","):
            return OpaqueType("", first)
        return OpaqueType(first, ".".join(self.dotted_name()) if self.at_name() else "")

    def tensor(self, declared: Type | None, name: str) -> Tensor:
        """The values that follow a type and a name."""
        if type(declared) is not TensorType or declared.shape is None:
            raise self.error("a tensor needs an element type and a shape")
        if not all(isinstance(dim, int) for dim in declared.shape):
            raise self.error(f"a tensor needs sizes for all its dimensions, not {declared}")
        record = Record(dims=declared.shape)
        record.update({"data_type": declared.dtype} if declared.dtype else {})
        record.update({"name": name} if name else {})
        if self.token == "[":
            record.update(data_location=1, external_data=self.entries())
        elif self.accept("..."):
            self.elided.append(name)
        elif declared.dtype is DType.STRING:
            if not self.accept("}"):  # onnx prints no opening brace before no strings.
                record["string_data"] = self.listed("{", self.byte_string, "}")
        else:
            field = TENSOR[declared.dtype.typed_field]
            record[field.name] = self._numbers(field.scalar)
        return TENSOR.build(record)

    def _numbers(self, scalar: Scalar) -> Run:
        if plain := _ONLY_NUMBERS.match(self.text, self.start):
            parse = float if scalar.fixed_size else int
            try:  # All at once if it can be, since weights are long.
                run = Run.of(scalar, list(map(parse, plain[1].split(","))))
            except ValueError:
                pass
            else:
                self.jump(plain.end())
                return run
        return Run.of(scalar, self.listed("{", partial(self.number, scalar), "}"))
