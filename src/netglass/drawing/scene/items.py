"""The parts of a scene."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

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
LEAVES = (OPERATOR, *PILLS)
BODIES = (SUBGRAPH, FUNCTION)
"""The groups that are graphs of their own."""
CHAINS = (SHAPES, QUANTIZATION)
"""The groups that only hide detail. They stay closed unless they are asked for by name."""

_LONGEST_SIZE = 24
ELIDED = "…"


class Nest(NamedTuple):
    """A group around a node that is no module."""

    kind: str
    title: str
    key: Hashable = 0
    """Tells apart groups with one title. For a subgraph or a call, its Site."""
    cost: Cost | None = None
    """Of a call, whose cost is not the sum of its function's."""


NestPath: TypeAlias = tuple[str | Nest, ...]
"""The groups from the whole model down to a node. A module is just its name."""


def body_nest(path: NestPath) -> Nest | None:
    """The outermost subgraph or call."""
    return next((step for step in path if isinstance(step, Nest) and step.kind in BODIES), None)


@dataclass(slots=True)
class Inside:
    """What a group holds, and what can be said of that."""

    children: list[Item]
    makeup: str = ""
    """What it consists of, in a few words."""
    layers: int = 0
    """How many, if it is a stack: a row of equal layers."""
    outline: str = ""
    """A line that names its parts."""
    last_layer: Item | None = None
    """Of a stack. If that has no outline, this one's parts give it."""


@dataclass(slots=True, eq=False, repr=False)
class Item:
    """An operator, an input or an output; or a group of items."""

    id: str
    kind: str
    title: str
    numbers: Sequence[int] = ()
    """Those of its leaves in the scene, or its own."""
    lines: list[str] = field(default_factory=list)
    """What it says whatever the captions."""
    category: Category = Category.OTHER
    cost: Cost = Cost()  # noqa: RUF009 (it is immutable)
    """With that of the Constants which show within it, and of what is hidden."""
    whole_cost: Cost | None = None
    """For a module that is drawn in parts, that of them all."""
    is_faint: bool = False
    """Whether it only computes shapes."""
    parent: Item | None = None
    """A leaf has none until the groups around it are made."""
    known_inside: Inside | None = None
    opener: Callable[[Item], Inside] | None = None
    """Makes the inside of a group when that is first looked at."""
    name: str = ""
    """That of its module. Its title may also name the wrappers within, or number a part."""
    idiom: str = ""
    """The one that a leaf is part of."""
    signature: int = 0
    """Equal for items that compute alike, and 0 for those that only move data."""
    likeness: str = ""
    """Its place among the groups beside it that are alike."""
    has_weights: bool = False
    """Initializers that only hold axes and sizes are parameters too, but none to speak of."""
    only_operator: Item | None = None
    """That of a module of one node."""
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

    def __repr__(self) -> str:
        return f"<{self.kind} {self.id!r}>"

    @property
    def number(self) -> int:
        """That of a leaf."""
        return self.numbers[0]

    @property
    def is_group(self) -> bool:
        return self.kind not in LEAVES

    @property
    def inside(self) -> Inside:
        if self.known_inside is None and self.opener:
            self.known_inside = self.opener(self)
        return self.known_inside or Inside([])

    @property
    def children(self) -> list[Item]:
        return self.inside.children

    @property
    def size(self) -> int:
        return self.cost.nodes + self.cost.nested_nodes

    @property
    def is_stack(self) -> bool:
        return self.inside.layers > 0

    @property
    def alike(self) -> str:
        """Its likeness, or that of its layers."""
        return self.likeness or (f"{self.inside.layers:,} alike" if self.is_stack else "")

    @property
    def is_block(self) -> bool:
        """Whether it is a group that computes something of its own."""
        return self.kind not in LEAVES and self.kind not in CHAINS and self.cost.nodes > 0

    @property
    def is_port(self) -> bool:
        """Whether it is an input or an output, or a family of them."""
        is_empty_run = self.kind == RUN and not self.cost.nodes
        return self.kind in PILLS or (is_empty_run and self.children[0].kind in PILLS)

    def groups(self) -> Iterator[Item]:
        """The groups within, outer ones first."""
        for child in self.children:
            if child.is_group:
                yield child
                yield from child.groups()

    def within(self) -> Iterator[Item]:
        """All that it holds, each group before its members."""
        for child in self.children:
            yield child
            if child.is_group:
                yield from child.within()

    def leaves(self) -> Iterator[Item]:
        """The operators and pills within, or the item itself if it is one."""
        return (x for x in self.within() if not x.is_group) if self.is_group else iter([self])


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
