"""One model as the page wants it: edited or compared, with its sizes and its grouping."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from netglass.drawing.diagram import Diagram
from netglass.drawing.page import Data
from netglass.drawing.page.details import Details
from netglass.viewer.documents import Document

if TYPE_CHECKING:
    from netglass.edit.applying import Edited


class Study:
    def __init__(
        self, documents: list[Document], subject: Data, shapes: Mapping[str, Sequence[int]]
    ) -> None:
        self.document, self.shapes = documents[0], shapes
        self.name = " → ".join(document.name for document in documents)
        model, *others = (document.model() for document in documents)
        self.edited: Edited | None = None
        if subject["edits"]:
            from netglass.viewer.editing import apply_steps

            self.edited = apply_steps(model, subject["edits"])
            model = self.edited.model
        self.diagram = Diagram(
            model,
            other=others[0] if others else None,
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
