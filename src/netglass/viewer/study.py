"""What the page has on its canvas: one model or two, at some sizes and in some grouping."""

from __future__ import annotations

from functools import cached_property

from netglass.analysis.analysis import Analysis
from netglass.drawing.diagram import Diagram
from netglass.page.details import Details
from netglass.page.search import SearchIndex
from netglass.viewer.versions import Version


class Study:
    def __init__(self, versions: list[Version], analysis: Analysis, diagram: Diagram) -> None:
        self.versions = versions
        self.analysis = analysis
        """At the user's sizes. To colour by cost, the diagram gives the other dims a size too."""
        self.diagram = diagram

    @property
    def name(self) -> str:
        first, last = self.versions[0], self.versions[-1]
        names = [version.document.name for version in self.versions]
        if first is not last and first.document is last.document:
            names[-1] = "edited" if len(last.edits) > len(first.edits) else "unedited"
        return " → ".join(names)

    @cached_property
    def details(self) -> Details:
        return Details(self.diagram)

    @cached_property
    def index(self) -> SearchIndex:
        return SearchIndex(self.details.tensors)
