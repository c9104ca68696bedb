"""Looking an operator up."""

from __future__ import annotations

from functools import lru_cache

import netglass.operators.families  # noqa: F401 (defines them)
from netglass.model.graph import Node, canonical_domain
from netglass.operators.categories import Category
from netglass.operators.entry import OPERATORS, Operator, Trait

_LONGEST_NAME = 80


def find_operator(domain: str, op_type: str) -> Operator | None:
    return OPERATORS.get((domain and canonical_domain(domain), op_type))


def has_trait(node: Node, traits: Trait) -> bool:
    """Whether its operator has any of them."""
    operator = find_operator(node.domain, node.op_type)
    return operator is not None and bool(operator.traits & traits)


def op_types_with(traits: Trait) -> frozenset[str]:
    """The names of the operators that have any of them, in whichever domain."""
    return frozenset(name for (_, name), each in OPERATORS.items() if each.traits & traits)


def keeps_weight(node: Node) -> bool:
    """Whether it only converts or rearranges its input, so that a weight remains one."""
    return has_trait(node, Trait.KEEPS_WEIGHT)


@lru_cache(maxsize=4096)
def category_of(domain: str, op_type: str) -> Category:
    """A vendor's variant, such as `NhwcFusedConv`, goes with the longest known name in its own."""
    if operator := find_operator(domain, op_type):
        return operator.category
    within = (key for key in OPERATORS if len(key[1]) > 2 and key[1] in op_type[:_LONGEST_NAME])
    nearest = max(within, key=lambda key: len(key[1]), default=None)
    return OPERATORS[nearest].category if nearest else Category.OTHER
