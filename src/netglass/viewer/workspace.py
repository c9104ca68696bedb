"""All that one viewer holds: its documents, their versions, and what was worked out about them."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING

from netglass.errors import NetglassError, UsageError
from netglass.model.model import Model
from netglass.viewer.cache import Cache
from netglass.viewer.documents import Document, Revision
from netglass.viewer.payloads import SubjectData, VersionId
from netglass.viewer.versions import Amendment, Version

if TYPE_CHECKING:
    from netglass.viewer.study import Studies, Study


class Workspace:
    def __init__(
        self,
        documents: list[Document],
        dims: Mapping[str, int],
        shapes: Mapping[str, Sequence[int]],
    ) -> None:
        self.documents = list(documents)
        self.given = list(documents)
        """Those that the viewer started with. Two are compared."""
        self.dims, self.shapes = dict(dims), shapes
        """The sizes given for those."""
        self.activity = ""
        self.versions: list[Version] = []
        self.offers: dict[str, Path] = {}
        """Files that wait to be downloaded, by their addresses."""
        self.scratch: tempfile.TemporaryDirectory[str] | None = None
        self._bases: dict[Revision, Version] = {}
        self._models = Cache[Model]()
        self.lock = RLock()
        """Held while documents or versions are added or listed."""

    @property
    def folder(self) -> Path:
        """For uploads and downloads. It is removed with the workspace."""
        with self.lock:
            self.scratch = self.scratch or tempfile.TemporaryDirectory(
                prefix="netglass-", ignore_cleanup_errors=True
            )
        return Path(self.scratch.name)

    @cached_property
    def _studies(self) -> Studies:
        """Imported late, so that the browser starts on the page meanwhile."""
        from netglass.viewer.study import Studies

        return Studies()

    @contextmanager
    def reporting(self) -> Iterator[Callable[[str], None]]:
        """Gives a function by which long work tells the page which step it is at."""
        try:
            yield lambda step: setattr(self, "activity", step)
        finally:
            self.activity = ""

    def close(self) -> None:
        for document in self.documents:
            document.hold(None)
        if self.scratch:
            self.scratch.cleanup()

    def has_files_of(self, other: Workspace) -> bool:
        """Whether both were started on the same paths, with the same options."""

        def start(workspace: Workspace) -> object:
            files = [(each.source, each.reading) for each in workspace.given]
            return files, workspace.dims, repr(workspace.shapes)

        sources = [document.source for document in (*self.given, *other.given)]
        return all(isinstance(each, Path) for each in sources) and start(self) == start(other)

    def load(self) -> list[NetglassError]:
        """Read the documents now, while the browser starts. Gives what went wrong."""
        from netglass.analysis.infer.inputs import checked_sizes, fix_inputs

        errors = []
        for document in self.given:
            try:
                model = document.latest.model()
                if document is self.given[-1]:
                    # The page passes over a name that the model lacks, so it is reported here.
                    fix_inputs(model, *checked_sizes(self.dims, self.shapes))
            except NetglassError as error:
                errors.append(error)
        return errors

    def prepare(self) -> None:
        """Work out what the page will ask for first."""
        subject: SubjectData = {
            "models": [self.latest(document).id for document in self.given],
            "dims": self.dims,
            "body": "graph",
            "grouping": "auto",
            "hidden": [],
            "costed": False,
        }
        with suppress(Exception):  # The page meets the same error, and shows it.
            self.study(subject)

    def latest(self, document: Document) -> Version:
        """The document as it is now, without edits. One that is new here is added."""
        with self.lock:
            if document not in self.documents:
                self.documents.append(document)
            if (revision := document.latest) not in self._bases:
                number = VersionId(len(self.versions))
                self._bases[revision] = Version(number, revision, number)
                self.versions.append(self._bases[revision])
            return self._bases[revision]

    def derive(
        self,
        version: Version,
        edits: tuple[Amendment, ...],
        *,
        previous: Version,
        model: Model | None = None,
    ) -> Version:
        """The revision of `version` with other edits. `model` is their result, if at hand."""
        with self.lock:
            number = VersionId(len(self.versions))
            derived = Version(number, version.revision, version.base, edits, previous.id)
            self.versions.append(derived)
        if model is not None:
            self._models.get([derived], None, lambda: model)
        return derived

    def version(self, number: VersionId) -> Version:
        if not isinstance(number, int) or not 0 <= number < len(self.versions):
            raise UsageError("that model is not open in this viewer", help="open it again")
        return self.versions[number]

    def model(self, version: Version) -> Model:
        original = version.revision.model()
        self._models.forget_closed()
        if not version.edits:
            return original
        from netglass.viewer.editing import redo

        return self._models.get([version], None, lambda: redo(original, version.edits))

    def study(self, subject: SubjectData) -> Study:
        """The page names its subject in every request, so tabs share no state."""
        versions = list(map(self.version, subject["models"]))
        models = list(map(self.model, versions))
        return self._studies.get(subject, versions, models, self.shapes_of(versions[0]))

    def shapes_of(self, version: Version) -> Mapping[str, Sequence[int]]:
        """Those that were given hold only for the models that were."""
        return self.shapes if version.document in self.given else {}
