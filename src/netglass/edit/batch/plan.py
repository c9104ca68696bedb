"""What tracing the rows finds: patches to make, obstacles, and choices that could be made anew."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from netglass.edit.batch.rows import Rows
from netglass.model.dtypes import DType
from netglass.model.graph import Body


class Witness(NamedTuple):
    """A value from whose shape the batch size can be read while the model runs."""

    name: str
    axis: int
    per_row: int


class Scale(NamedTuple):
    """One number in an input of sizes has to grow with the batch."""

    at: int
    length: int
    dtype: DType
    free: int | None
    """A number that means the right thing at any batch size, as -1 may to Reshape."""


class Repeat(NamedTuple):
    """An input that is the same for all rows has to be given to each."""

    axis: int
    rank: int
    per_row: int | None
    """How much of the axis one row takes. None if all of it."""


class Patch(NamedTuple):
    body: Body
    position: int
    """The node's."""
    slot: int
    """Which of its inputs."""
    change: Scale | Repeat
    witness: Witness


class Harm(Enum):
    FAILS = auto()
    """The node would not run."""
    MIXES = auto()
    """It would make one row's result depend on the other rows."""
    HIDES = auto()
    """What it does with the rows is not known."""
    SHARES_SCALE = auto()
    """It quantises all rows together, which changes results a little."""


class ObstacleError(Exception):
    """A node can't be made to treat each row by itself. The tracer adds which node it is."""

    def __init__(self, harm: Harm, reason: str) -> None:
        super().__init__(reason)
        self.harm = harm


class Obstacle(NamedTuple):
    harm: Harm
    where: str
    message: str
    progress: int
    """How many nodes had been traced by then."""


class Choice(NamedTuple):
    key: Hashable
    options: int
    progress: int


@dataclass
class Plan:
    former_size: int
    patches: list[Patch] = field(default_factory=list)
    obstacles: list[Obstacle] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)
    rows: dict[str, Rows] = field(default_factory=dict)
    """For the values of the main graph."""
