"""What the page has on its canvas: one model or two, at some sizes and in some grouping."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property

from netglass.drawing.diagram import Diagram
from netglass.page.details import Details
from netglass.viewer.versions import Version


class Study:
    def __init__(
        self,
        versions: list[Version],
        diagram: Diagram,
        dims: Mapping[str, int],
        shapes: Mapping[str, Sequence[int]],
    ) -> None:
        self.versions = versions
        self.diagram = diagram
        self.dims, self.shapes = dims, shapes

    @property
    def name(self) -> str:
        return " → ".join(version.document.name for version in self.versions)

    @cached_property
    def details(self) -> Details:
        return Details(self.diagram)
