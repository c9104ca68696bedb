"""What the page has on its canvas: one model or two, at some sizes and in some grouping."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from netglass.analysis.analysis import Analysis
from netglass.analysis.infer.inputs import sizes_for
from netglass.drawing.diagram import FLAT, Diagram, outer_scopes
from netglass.model.model import Model
from netglass.page.details import Details
from netglass.page.search import SearchIndex
from netglass.viewer.cache import Cache
from netglass.viewer.folds import require_room
from netglass.viewer.payloads import SubjectData
from netglass.viewer.versions import Version

if TYPE_CHECKING:
    from netglass.drawing.scene.changes import ComparedModels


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


class Studies:
    """The last few. Those of one model share its analysis, and those of a pair its comparison."""

    def __init__(self) -> None:
        self._comparisons: Cache[ComparedModels] = Cache()
        self._analyses = Cache[Analysis]()
        self._studies = Cache[Study]()

    def get(
        self,
        subject: SubjectData,
        versions: list[Version],
        models: list[Model],
        shapes: Mapping[str, Sequence[int]],
    ) -> Study:
        def compare() -> ComparedModels:
            from netglass.drawing.scene.changes import compared_models

            return compared_models(*models)

        def study() -> Study:
            compared = self._comparisons.get(versions, None, compare) if models[1:] else None
            model = compared.merged.model if compared else models[0]
            # An edit, a new export or the other model may lack what was given a size.
            sizes = sizes_for(models[-1], subject["dims"], shapes)
            analysis = self._analyses.get(versions, repr(sizes), lambda: Analysis(model, *sizes))
            drawn = outer_scopes(analysis.tree).get(subject["body"])
            if drawn and subject["grouping"] == FLAT:
                require_room(sum(len(scope.nodes) for scope in drawn.walk()))
            diagram = Diagram(
                analysis,
                compared=compared,
                costed=subject["costed"],
                grouping=subject["grouping"],
                hidden=set(subject["hidden"]),
                body=subject["body"],
            )
            return Study(versions, analysis, diagram)

        for cache in (self._comparisons, self._analyses, self._studies):
            cache.forget_closed()
        return self._studies.get(versions, json.dumps(subject, sort_keys=True), study)
