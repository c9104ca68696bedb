"""All that one viewer holds: its documents, and what was worked out about them."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from threading import Lock

from netglass.analysis.analysis import Analysis
from netglass.errors import NetglassError, UsageError
from netglass.page import Data
from netglass.viewer.documents import Document
from netglass.viewer.study import Study

_MOST_STUDIES = 4


class Workspace:
    def __init__(
        self,
        documents: list[Document],
        dims: Mapping[str, int],
        shapes: Mapping[str, Sequence[int]],
    ) -> None:
        self.documents = list(documents)
        self.given = len(documents)
        """How many the viewer started with. Two are compared."""
        self.dims, self.shapes = dict(dims), shapes
        """The sizes given for those."""
        self.offers: dict[str, Path] = {}
        """Files that wait to be downloaded, by their addresses."""
        self._studies: dict[str, Study] = {}
        self._lock = Lock()

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="netglass-", ignore_cleanup_errors=True)

    @property
    def folder(self) -> Path:
        """For uploads and downloads. It is removed with the workspace."""
        return Path(self._scratch.name)

    def close(self) -> None:
        if "_scratch" in vars(self):
            self._scratch.cleanup()

    def load(self) -> list[NetglassError]:
        """Read the documents now, while the browser starts. Gives what went wrong."""
        errors = []
        for document in self.documents[: self.given]:
            try:
                model = document.model()
                if document is self.documents[self.given - 1]:
                    # The page passes over a name that the model lacks, so it is reported here.
                    Analysis(model, self.dims, self.shapes)
            except NetglassError as error:
                errors.append(error)
        return errors

    def add(self, document: Document) -> int:
        if document not in self.documents:
            self.documents.append(document)
        return self.documents.index(document)

    def document(self, number: object) -> Document:
        if not isinstance(number, int) or not 0 <= number < len(self.documents):
            raise UsageError("that model is not open in this viewer", help="open it again")
        return self.documents[number]

    def study(self, subject: Data) -> Study:
        """The page names its subject in every request, revisions too, so tabs share no state."""
        numbers = [subject["doc"], *[subject["other"]] * (subject["other"] is not None)]
        documents = list(map(self.document, numbers))
        key = json.dumps(subject, sort_keys=True)
        shapes = self.shapes if subject["doc"] < self.given else {}
        if (study := self._studies.get(key)) is None:
            with self._lock:
                study = self._studies.get(key) or Study(documents, subject, shapes)
                kept = list(self._studies.items())[1 - _MOST_STUDIES :]
                self._studies = dict([*kept, (key, study)])
        return study
