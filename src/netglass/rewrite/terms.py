"""Expressions over operators, as a rewrite writes its pattern and its replacement."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from netglass.model.graph import canonical_domain


def _arithmetic(op_type: str, *, reflected: bool = False) -> Callable[[Term, Any], Term]:
    return lambda term, other: Term(op_type, (other, term) if reflected else (term, other))


@dataclass(frozen=True, eq=False)
class Term:
    """An operator on terms and numbers, or a variable. `+`, `-`, `*`, `/` and `**` make more."""

    op_type: str = ""
    inputs: tuple[Any, ...] = ()
    keywords: Mapping[str, Any] = field(default_factory=dict)
    """Attributes, and inputs by their names."""
    domain: str = ""
    variable: str = ""

    @property
    def op(self) -> str:
        return f"{self.domain}::{self.op_type}" if self.domain else self.op_type

    __add__, __radd__ = _arithmetic("Add"), _arithmetic("Add", reflected=True)
    __sub__, __rsub__ = _arithmetic("Sub"), _arithmetic("Sub", reflected=True)
    __mul__, __rmul__ = _arithmetic("Mul"), _arithmetic("Mul", reflected=True)
    __truediv__, __rtruediv__ = _arithmetic("Div"), _arithmetic("Div", reflected=True)
    __pow__ = _arithmetic("Pow")

    def __neg__(self) -> Term:
        return Term("Neg", (self,))


class Terms:
    """The operators of one domain, as methods that give terms: `op.Relu(x)`."""

    def __init__(self, domain: str = "") -> None:
        self._domain = canonical_domain(domain)

    def domain(self, name: str) -> Terms:
        return Terms(name)

    def __getattr__(self, op_type: str) -> Callable[..., Term]:
        if op_type.startswith("_"):
            raise AttributeError(op_type)
        return lambda *inputs, **keywords: Term(op_type, inputs, keywords, self._domain)
