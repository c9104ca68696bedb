"""What a trace finds: patches to make, obstacles, and choices that could be made anew."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from netglass.checks.findings import Finding, Severity
from netglass.checks.locations import Location
from netglass.graph.scope import Scope
from netglass.model.attribute import Attribute
from netglass.model.dtypes import DType


class Witness(NamedTuple):
    """Where a size can be read while the model runs: an axis of a value."""

    name: str
    place: int
    is_listed: bool = False
    """Whether the value is a list of sizes, and `place` one of its items."""


class Measure(NamedTuple):
    """A size in the edited model: `product(factors) * times // over + plus`."""

    number: int | None
    """A number that is always right, if there is one. To Reshape, -1 may be."""
    factors: tuple[Witness, ...] = ()
    times: int = 1
    over: int = 1
    plus: int = 0


class NewSizes(NamedTuple):
    """Some of the sizes that a node is given have to change."""

    slot: int
    attribute: str
    """In old opsets, where they are given in place of an input."""
    items: tuple[tuple[int, Measure], ...]
    length: int | None
    """Of the list. None for a scalar."""
    dtype: DType


class Repetition(NamedTuple):
    """An input that repeats itself along an axis has to do so more often, or less."""

    slot: int
    axis: int
    rank: int
    period: int | None
    """How much of the axis is repeated. None if all of it."""
    times: Measure


class Substitute(NamedTuple):
    """The node gives way to another on the same inputs."""

    op_type: str
    attributes: tuple[Attribute, ...] = ()


Change: TypeAlias = NewSizes | Repetition | Substitute


class NodePatch(NamedTuple):
    scope: Scope
    position: int
    change: Change


class Harm(Enum):
    FAILS = auto()
    """The node would not run."""
    MIXES = auto()
    """It would make one row's result depend on the other rows."""
    HIDES = auto()
    """What it would do is not known."""
    SHARES_SCALE = auto()
    """It quantises all rows together, which changes results a little."""


class ObstacleError(Exception):
    """A node can't be made to follow the new sizes. The tracer adds which node it is."""

    def __init__(self, harm: Harm, reason: str, slot: int = 0) -> None:
        super().__init__(reason)
        self.harm = harm
        self.slot = slot
        """The input at fault. A choice that gets further through the inputs is the better one."""


class Obstacle(NamedTuple):
    harm: Harm
    location: Location
    message: str
    progress: tuple[int, int]
    """How many nodes had been traced by then, and how many inputs of this one."""
    reads: list[str]
    """The values of the main graph that lead to it."""

    def finding(self, code: str, severity: Severity, fix: str) -> Finding:
        return finding_at(self.location, code, severity, self.message, fix)


def finding_at(
    location: Location, code: str, severity: Severity, message: str, fix: str
) -> Finding:
    address, scope, position, value, _ = location
    node = "" if scope is None or position is None else scope.node_id(position)
    return Finding(code, severity, message, str(location), fix, node, value, address=address)


class Choice(NamedTuple):
    key: Hashable
    """Nodes that are alike have one key, and so choose alike."""
    options: int
    values: list[str]
    """Those of the main graph that it decides."""
    location: Location


Picks: TypeAlias = Mapping[Hashable, int]
"""Which option to take at a choice, if not the likeliest."""


@dataclass
class TracePlan:
    picks: Picks
    patches: list[NodePatch] = field(default_factory=list)
    obstacles: list[Obstacle] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)

    def count(self, *kinds: type[Change]) -> int:
        """The nodes that get a patch of those kinds."""
        return len({patch[:2] for patch in self.patches if isinstance(patch.change, kinds)})
