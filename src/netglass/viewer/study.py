"""One model as the page wants it: edited or compared, with its sizes and its grouping."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from netglass.analysis.infer.inputs import sizes_for
from netglass.drawing.diagram import Diagram
from netglass.page import Data
from netglass.page.details import Details
from netglass.viewer.documents import Document, OutdatedEditsError

if TYPE_CHECKING:
    from netglass.edit.applying import Edited


class Study:
    def __init__(
        self, documents: list[Document], subject: Data, shapes: Mapping[str, Sequence[int]]
    ) -> None:
        self.document = documents[0]
        self.name = " → ".join(document.name for document in documents)
        model, *others = (document.model() for document in documents)
        self.edited: Edited | None = None
        if subject["edits"] and subject["revisions"][0] != self.document.revision:
            raise OutdatedEditsError(f"{self.document.name} has changed since it was edited here")
        if subject["edits"]:
            from netglass.viewer.editing import apply_steps

            self.edited = apply_steps(model, subject["edits"])
            model = self.edited.model
        # An edit, a new export or the other model may lack what was given a size.
        self.dims, self.shapes = sizes_for([model, *others][-1], subject["dims"], shapes)
        self.diagram = Diagram(
            model,
            other=others[0] if others else None,
            dims=self.dims,
            shapes=self.shapes,
            costed=subject["costed"],
            grouping=subject["grouping"],
            hidden=set(subject["hidden"]),
            body=subject["body"],
        )

    @cached_property
    def details(self) -> Details:
        return Details(self.diagram)
