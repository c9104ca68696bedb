"""One model as the page wants it: with its sizes and its grouping."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property

from netglass.drawing.diagram import Diagram
from netglass.drawing.page import Data
from netglass.drawing.page.details import Details
from netglass.viewer.documents import Document


class Study:
    def __init__(
        self, documents: list[Document], subject: Data, shapes: Mapping[str, Sequence[int]]
    ) -> None:
        self.document = documents[0]
        self.model = self.document.model()
        self.diagram = Diagram(
            self.model,
            dims=subject["dims"],
            shapes=shapes,
            costed=subject["costed"],
            grouping=subject["grouping"],
            hidden=set(subject["hidden"]),
            body=subject["body"],
        )

    @cached_property
    def details(self) -> Details:
        return Details(self.diagram)
