"""The graphs of a model with their paths, for the viewer."""

from __future__ import annotations

from typing import NamedTuple

from netglass.graph.scope import ScopeTree
from netglass.model.graph import Body
from netglass.model.model import Model


class Place(NamedTuple):
    body: Body
    path: str


def places(model: Model) -> list[Place]:
    return [Place(scope.body, str(scope.address)) for scope in ScopeTree(model).walk()]
