"""What the child process is told of the match. It has the models, but scopes go by address."""

from __future__ import annotations

from typing import Any, NamedTuple

from netglass.graph.address import Address
from netglass.run.distance import Tolerance


class Plan(NamedTuple):
    """Each mapping leads from the second model to the first."""

    scopes: dict[Address, Address]
    twins: dict[Address, dict[str, list[str]]]
    """In each scope, the values that a value may stand for. After a fusion there are several."""
    partners: dict[Address, int]
    """For each node with subgraphs and each call, the position of its match."""
    outputs: dict[str, str]
    moves_channels: bool
    """Whether just one of the models keeps some values with their channels last."""
    tolerance: Tolerance


class Trial(NamedTuple):
    """One run of both models. Each field has the first's, then the second's."""

    feeds: tuple[dict[str, Any], dict[str, Any]]
    inverted: tuple[frozenset[Address], frozenset[Address]] = frozenset(), frozenset()
    """The Ifs that are made to take their other branch."""
    title: str = ""
    """What sets it apart, if there are several."""
