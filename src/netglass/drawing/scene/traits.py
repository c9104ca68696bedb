"""What a node is to a picture. It follows from its operator and the roles of its inputs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from netglass.model.dtypes import DType
from netglass.operators.catalog import category_of
from netglass.operators.categories import Category
from netglass.operators.facts import Fact, Shape
from netglass.operators.values import small_shape

LARGEST_SETTING = 16
"""Stored numbers up to this many are sizes, axes or scales, and say nothing of a layer."""

_PLUMBING = (Category.SHAPE, Category.QUANTIZATION)


@dataclass(frozen=True, eq=False)
class Role:
    """What a value is to its consumers. Most are activations, and have None for a role.

    It is a key for each node that reads the value, so it goes by identity, which hashes fastest.
    """

    is_stored: bool = False
    is_learnt: bool = False
    """Stored, and neither a lone number nor a list of sizes or flags."""
    is_faint: bool = False
    is_activation: bool = False
    weight_shape: Shape | None = None
    """If it is the weight of a layer, as stored or as prepared by other nodes."""


SHAPE = Role(is_faint=True)
FLAGS = Role()
"""It follows neither from weights nor from an input of real numbers, as a mask does not."""
OMITTED = Role(is_faint=True)

_shared_role = lru_cache(maxsize=4096)(Role)


class Traits(NamedTuple):
    """Nodes that are alike share one."""

    op_type: str = ""
    category: Category = Category.OTHER
    result: Role | None = None
    is_faint: bool = False
    """Whether it only computes shapes."""
    may_be_faint: bool = False
    """Whether it is, if its results are small."""
    reads_stored: bool = False
    has_weights: bool = False
    signature: int = 0

    @property
    def is_activation(self) -> bool:
        return self.result is None


def traits_of(domain: str, op_type: str, inputs: Sequence[Role | None]) -> Traits:
    category, roles = category_of(domain, op_type), list(filter(None, inputs))
    reads_stored = any(role.is_stored for role in roles)
    if op_type in ("Shape", "Size"):
        return Traits(op_type, category, SHAPE, is_faint=True, reads_stored=reads_stored)
    has_weights = any(role.is_learnt for role in roles)
    is_fed = None in inputs or any(role.is_activation for role in roles)
    weights = [role.weight_shape for role in roles if role.weight_shape]
    # Exporters share reshapes, casts and masks among layers, so those can't count.
    is_plumbing = op_type == "Where" or (category in _PLUMBING and not weights)
    return Traits(
        op_type,
        category,
        None if is_fed or has_weights or category is Category.LAYER else FLAGS,
        may_be_faint=None not in inputs and all(x.is_stored or x.is_faint for x in roles),
        reads_stored=reads_stored,
        has_weights=has_weights,
        signature=0 if is_plumbing else hash((op_type, *weights)),
    )


def as_faint(traits: Traits) -> Traits:
    return traits._replace(result=SHAPE, is_faint=True, has_weights=False, signature=0)


def may_be_shape(fact: Fact) -> bool:
    return (fact.dtype.kind != "float" or bool(fact.values)) and small_shape(fact.shape) is not None


@lru_cache(maxsize=4096)
def stored_role(fact: Fact) -> Role:
    return _shared_role(
        is_stored=True, is_learnt=_is_learnt(fact), weight_shape=_weight_shape(fact)
    )


def prepared_role(fact: Fact, maker: Traits) -> Role:
    """Of a weight that a node has given another type or layout."""
    shape = _weight_shape(fact)
    return _shared_role(
        is_faint=maker.is_faint, is_activation=maker.is_activation, weight_shape=shape
    )


def _weight_shape(fact: Fact) -> Shape | None:
    is_large = _is_learnt(fact) and isinstance(size := fact.size, int) and size > LARGEST_SETTING
    return fact.shape if is_large else None


def _is_learnt(fact: Fact) -> bool:
    return fact.dtype not in (DType.INT64, DType.BOOL) and any(n != 1 for n in fact.shape or ())
