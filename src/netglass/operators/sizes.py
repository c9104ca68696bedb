"""Sizes: integers, or polynomials over symbols, `//`, `min` and `max`, kept in a simplest form.

They print as Python expressions. Equal text means equal size; the reverse can't be promised.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Container, Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeAlias

_MOST_TERMS = 24
_LONGEST_TEXT = 400
_LARGEST_COEFFICIENT = 2**256


class Atom(NamedTuple):
    """A symbol, or a call that can't be simplified."""

    text: str
    low: float
    high: float
    symbols: frozenset[str]
    op: str = ""
    arguments: tuple[Size, ...] = ()


_Terms: TypeAlias = dict[tuple[Atom, ...], int]


class Expr:
    def __init__(self, terms: _Terms, *, is_symbol: bool = False) -> None:
        self.terms = dict(sorted(terms.items(), key=_term_order))
        self.text = _format(self.terms)
        if not is_symbol and (len(terms) > _MOST_TERMS or len(self.text) > _LONGEST_TEXT):
            raise OverflowError("the expression is too long to be of use")

    @cached_property
    def atom(self) -> Atom | None:
        """The atom, if the expression is nothing more."""
        [(factors, coefficient), *others] = self.terms.items()
        return factors[0] if not others and coefficient == 1 and len(factors) == 1 else None

    @cached_property
    def symbols(self) -> frozenset[str]:
        return frozenset().union(*(atom.symbols for term in self.terms for atom in term))

    @cached_property
    def low(self) -> float:
        return max(_interval_low(self.terms), _shifted_low(self.terms))

    def is_multiple_of(self, symbols: Container[str]) -> bool:
        """Whether it is a number times some of those symbols, as `8*batch` is."""
        [factors, *others] = self.terms
        return not others and all(not a.op and min(a.symbols) in symbols for a in factors)

    def __add__(self, other: Size) -> Size:
        return _add(self, other)

    def __mul__(self, other: Size) -> Size:
        return _multiply(self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Size:
        return _multiply(self, -1)

    def __sub__(self, other: Size) -> Size:
        return self + -other

    def __rsub__(self, other: Size) -> Size:
        return -self + other

    def __floordiv__(self, other: Size) -> Size:
        return _floor_divide(self, other)

    def __rfloordiv__(self, other: Size) -> Size:
        return _floor_divide(other, self)

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        return isinstance(other, Expr) and self.text == other.text and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(self.text)

    def __str__(self) -> str:
        is_symbol = self.atom is not None and not self.atom.op
        return next(iter(self.symbols)) if is_symbol else self.text

    __repr__ = __str__


Size: TypeAlias = int | Expr


def symbol(name: str, low: int = 1) -> Expr:
    text = name if name.isidentifier() else f"({name[: _LONGEST_TEXT // 2]})"
    return Expr({(Atom(text, low, math.inf, frozenset([name])),): 1}, is_symbol=True)


def lowest(size: Size) -> float:
    return size if isinstance(size, int) else size.low


def at_most(small: Size, large: Size) -> bool:
    """Whether `small <= large` is certain."""
    if lowest(large - small) >= 0:
        return True
    below, above = _call_of(small), _call_of(large)
    if below and below.op in ("min", "max"):
        fits = [at_most(each, large) for each in below.arguments]
        if any(fits) if below.op == "min" else all(fits):
            return True
    if above and above.op in ("min", "max"):
        fits = [at_most(small, each) for each in above.arguments]
        return any(fits) if above.op == "max" else all(fits)
    return False


def differ(first: Size, second: Size) -> bool:
    """Whether they are certain to be unequal."""
    return at_most(first + 1, second) or at_most(second + 1, first)


def smaller(first: Size, second: Size) -> Size:
    if isinstance(first, int) and isinstance(second, int):
        return min(first, second)
    return _extreme("min", first, second)


def larger(first: Size, second: Size) -> Size:
    if isinstance(first, int) and isinstance(second, int):
        return max(first, second)
    return _extreme("max", first, second)


def ceil_divide(size: Size, divisor: Size) -> Size:
    return (size + divisor - 1) // divisor


def product(sizes: Iterable[Size]) -> Size:
    result: Size = 1
    for size in sizes:
        result = result * size
    return result


def total(sizes: Iterable[Size]) -> Size:
    result: Size = 0
    for size in sizes:
        result = result + size
    return result


def _call_of(size: Size) -> Atom | None:
    return size.atom if isinstance(size, Expr) else None


def _terms(size: Size) -> _Terms:
    return size.terms if isinstance(size, Expr) else {(): size}


def _sum(terms: Iterable[tuple[tuple[Atom, ...], int]]) -> Size:
    merged: _Terms = {}
    for factors, coefficient in terms:
        if abs(coefficient) > _LARGEST_COEFFICIENT:
            raise OverflowError("no size is so large")
        merged[factors] = merged.get(factors, 0) + coefficient
    merged = {factors: coefficient for factors, coefficient in merged.items() if coefficient}
    return Expr(merged) if any(merged) else merged.get((), 0)


@lru_cache(maxsize=4096)
def _add(first: Size, second: Size) -> Size:
    return _sum([*_terms(first).items(), *_terms(second).items()])


@lru_cache(maxsize=4096)
def _multiply(first: Size, second: Size) -> Size:
    pairs = itertools.product(_terms(first).items(), _terms(second).items())
    return _sum(
        (tuple(sorted(a + b, key=lambda atom: atom.text)), x * y) for (a, x), (b, y) in pairs
    )


@lru_cache(maxsize=4096)
def _floor_divide(size: Size, divisor: Size) -> Size:
    if isinstance(divisor, Expr):
        quotient = _exact_quotient(size, divisor)
        if quotient is not None:
            return quotient
        low = 0 if lowest(size) >= 0 and divisor.low >= 0 else -math.inf
        return _call("//", size, divisor, low, math.inf)
    if divisor <= 0:
        return -size // -divisor if divisor else 0 // divisor
    terms = _terms(size).items()
    whole = _sum((term, each // divisor) for term, each in terms if not term or not each % divisor)
    rest = size - whole * divisor
    if isinstance(rest, int):
        return whole
    common = math.gcd(divisor, *(each for term, each in rest.terms.items() if term))
    rest, divisor = (
        _sum((term, each // common) for term, each in rest.terms.items()),
        divisor // common,
    )
    if divisor == 1:
        return whole + rest
    offset = _terms(rest).get((), 0)
    inner = _call_of(rest - offset)
    if inner and inner.op == "//" and isinstance(by := inner.arguments[1], int):
        return whole + (inner.arguments[0] + offset * by) // (by * divisor)
    low, high = (bound // divisor if math.isfinite(bound) else bound for bound in _bounds(rest))
    return whole + _call("//", rest, divisor, low, high)


def _exact_quotient(size: Size, divisor: Expr) -> Size | None:
    (leading, by), quotient = next(iter(divisor.terms.items())), _sum([])
    for _ in range(_MOST_TERMS):
        if size == 0:
            return quotient
        first, coefficient = next(iter(_terms(size).items()))
        factors = list(first)
        if coefficient % by or any(first.count(atom) < leading.count(atom) for atom in leading):
            return None
        for atom in leading:
            factors.remove(atom)
        step = _sum([(tuple(factors), coefficient // by)])
        size, quotient = size - step * divisor, quotient + step
    return None


@lru_cache(maxsize=4096)
def _extreme(op: str, first: Size, second: Size) -> Size:
    for small, large in ((first, second), (second, first)):
        if at_most(small, large):
            return small if op == "min" else large
    pick = min if op == "min" else max
    low, high = (pick(pair) for pair in zip(_bounds(first), _bounds(second), strict=True))
    first, second = sorted((first, second), key=lambda size: (isinstance(size, int), str(size)))
    return _call(op, first, second, low, high)


def _call(op: str, first: Size, second: Size, low: float, high: float) -> Size:
    if low == high:
        return int(low)
    if op == "//":
        text = f"{_operand(first)}//{_operand(second)}"
    else:
        text = f"{op}({getattr(first, 'text', first)},{getattr(second, 'text', second)})"
    symbols = frozenset().union(
        *(each.symbols for each in (first, second) if isinstance(each, Expr))
    )
    return Expr({(Atom(text, low, high, symbols, op, (first, second)),): 1})


def _bounds(size: Size) -> tuple[float, float]:
    return lowest(size), -lowest(-size)


def _interval_low(terms: _Terms) -> float:
    low: float = 0
    for factors, coefficient in terms.items():
        if len(factors) > 1 and any(atom.low < 0 for atom in factors):
            return -math.inf
        ends = [atom.low if coefficient > 0 else atom.high for atom in factors]
        low += 0 if 0 in ends else coefficient * math.prod(ends)
    return low


def _shifted_low(terms: _Terms) -> float:
    """With each atom as its lowest value plus something, is all that is added positive?"""
    shifted: _Terms = {}
    for factors, coefficient in terms.items():
        if len(factors) > 4 or any(atom.low == -math.inf for atom in factors):
            return -math.inf
        for kept in itertools.product((False, True), repeat=len(factors)):
            term = tuple(itertools.compress(factors, kept))
            lows = (int(atom.low) for atom, keep in zip(factors, kept, strict=True) if not keep)
            shifted[term] = shifted.get(term, 0) + coefficient * math.prod(lows)
    constant = shifted.pop((), 0)
    return constant if min(shifted.values()) >= 0 else -math.inf


def _term_order(term: tuple[tuple[Atom, ...], int]) -> tuple[int, list[str]]:
    return -len(term[0]), [atom.text for atom in term[0]]


def _operand(size: Size) -> str:
    if isinstance(size, int):
        return str(size)
    return size.text if size.atom and size.atom.op != "//" else f"({size.text})"


def _format(terms: _Terms) -> str:
    text = ""
    for factors, coefficient in terms.items():
        is_bare = len(factors) == 1 and (coefficient == 1 or (coefficient == -1 and bool(text)))
        parts = [f"({a.text})" if a.op == "//" and not is_bare else a.text for a in factors]
        if abs(coefficient) != 1 or not parts:
            parts.insert(0, str(abs(coefficient)))
        text += ("-" if coefficient < 0 else "+" if text else "") + "*".join(parts)
    return text
