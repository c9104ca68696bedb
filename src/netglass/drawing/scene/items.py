"""The parts of a scene."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from netglass.analysis.cost import Cost
from netglass.analysis.infer.engine import Frame
from netglass.drawing.scene.sites import Site
from netglass.model.types import Dim, TensorType, Type, known_dim
from netglass.operators.categories import Category
from netglass.operators.facts import TENSOR, UNKNOWN, Fact, Shape
from netglass.operators.sizes import Expr, Size

if TYPE_CHECKING:
    from netglass.compare.report.marks import ChangeMark

OPERATOR, INPUT, OUTPUT = "operator", "input", "output"
SCOPE, SUBGRAPH, FUNCTION, RUN = "scope", "subgraph", "function", "run"
SHAPES, QUANTIZATION = "shapes", "quantization"
PILLS = (INPUT, OUTPUT)
BODIES = (SUBGRAPH, FUNCTION)
"""The groups that are graphs of their own."""
CHAINS = (SHAPES, QUANTIZATION)
"""The groups that only hide detail. They stay closed unless they are asked for by name."""

LARGEST_SETTING = 16
"""Stored numbers up to this many are sizes, axes or scales, and say nothing of a layer."""
_LONGEST_SIZE = 24
ELIDED = "…"


class Nest(NamedTuple):
    """One of the groups on the way from the whole model down to a node."""

    kind: str
    title: str
    key: Hashable = 0
    """Tells apart groups with one title. For a subgraph or a call, its Site."""
    cost: Cost | None = None
    """Of a call, whose cost is not the sum of its function's."""


@dataclass(slots=True, eq=False)
class Item:
    """An operator, an input or an output; or, with children, a group."""

    id: str
    kind: str
    title: str
    lines: list[str] = field(default_factory=list)
    """What it says whatever the captions."""
    category: Category = Category.OTHER
    cost: Cost = Cost()  # noqa: RUF009 (it is immutable)
    """With that of the Constants which show within it, and of what is hidden."""
    whole_cost: Cost | None = None
    """For a module that is drawn in parts, that of them all."""
    is_faint: bool = False
    """Whether it only computes shapes."""
    path: tuple[Nest, ...] = ()
    children: list[Item] = field(default_factory=list)
    signature: int = 0
    """Equal for items that compute alike, and 0 for those that only move data."""
    alike: str = ""
    makeup: str = ""
    """What a group consists of, in a few words."""
    has_weights: bool = False
    """Initializers that only hold axes and sizes are parameters too, but none to speak of."""
    only_operator: Item | None = None
    """That of a module of one node."""
    layers: int = 0
    """How many, if it is a stack: a row of equal layers."""
    site: Site | None = None
    """The node that an operator, a call or a subgraph stands for."""
    frame: Frame | None = None
    """The graph of which a pill is an input or an output."""
    stands_for: Produced | None = None
    """The value for which a pill stands at the edge of a part."""
    mark: ChangeMark | None = None
    """In a comparison, how it differs."""
    change: str = ""
    """The kind of its mark, or of those within it."""

    @property
    def size(self) -> int:
        return self.cost.nodes + self.cost.nested_nodes

    @property
    def is_stack(self) -> bool:
        return self.layers > 0

    @property
    def is_block(self) -> bool:
        """Whether it is a group that computes something of its own."""
        return bool(self.children) and self.kind not in CHAINS and self.cost.nodes > 0

    @property
    def is_port(self) -> bool:
        """Whether it is an input or an output, or a family of them."""
        return self.kind in PILLS or (self.kind == RUN and self.children[0].kind in PILLS)

    def groups(self) -> Iterator[Item]:
        """The groups within, outer ones first."""
        for child in self.children:
            if child.children:
                yield child
                yield from child.groups()

    def within(self) -> Iterator[Item]:
        """All that it holds, each group before its members."""
        for child in self.children:
            yield child
            if child.children:
                yield from child.within()

    def leaves(self) -> Iterator[Item]:
        """The operators and pills within, or the item itself if it is one."""
        if self.kind in (OPERATOR, INPUT, OUTPUT):
            yield self
        for child in self.children:
            if child.children:
                yield from child.leaves()
            else:
                yield child


class Produced(NamedTuple):
    """A value's identity: the leaf that makes it, and its name there."""

    leaf: Item
    name: str


class Flow(NamedTuple):
    """A value that one leaf hands to another."""

    source: Item
    target: Item
    value: str
    """Its name at the target, which differs from that at the source across a call."""
    fact: Fact
    made: Produced
    is_faint: bool
    """Whether it is a shape, or is read only for its shape."""

    @property
    def type(self) -> str:
        return type_text(self.fact)

    @property
    def is_former(self) -> bool:
        """In a comparison, whether only the first model has it."""
        mark = self.target.mark
        is_dropped = mark is not None and self.value in mark.former_inputs
        return is_dropped or "removed" in (self.source.change, self.target.change)


class Scene(NamedTuple):
    leaves: list[Item]
    flows: list[Flow]


@lru_cache(maxsize=4096)
def type_text(fact: Fact) -> str:
    return "" if fact == UNKNOWN else str(fact)


def brief_sizes(shape: Shape, declared: Sequence[Dim] = ()) -> list[str]:
    """A formula that is too long to take in gives way to the declared name, or to dots."""
    names = dict(enumerate(declared)) if len(declared) == len(shape) else {}
    return [
        str(known_dim(names.get(axis)) or ELIDED) if _is_long_formula(size) else str(size)
        for axis, size in enumerate(shape)
    ]


def _is_long_formula(size: Size) -> bool:
    return isinstance(size, Expr) and len(str(size)) > _LONGEST_SIZE and size.symbols != {str(size)}


def brief_type(fact: Fact, declared: Type | None = None) -> str:
    if fact.kind != TENSOR or fact.shape is None:
        return type_text(fact)
    names = declared.shape if isinstance(declared, TensorType) else None
    return str(TensorType(fact.dtype, tuple(brief_sizes(fact.shape, names or ()))))
