"""What every edit is, and the copy of a model that it works on."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

from netglass.checks.findings import Finding
from netglass.edit.copying import copied
from netglass.errors import UsageError
from netglass.formats.onnx.compaction import compact
from netglass.formats.onnx.placement import external_tensors
from netglass.model.graph import Graph
from netglass.model.model import Model

if TYPE_CHECKING:
    from netglass.edit.batch.rows import Batching


class Draft:
    """A model being edited, and the account of what was done to it."""

    def __init__(self, original: Model) -> None:
        if original.graph is None:
            raise UsageError("the model has no graph to edit", help="export it again")
        self.original = original
        self.model = copied(original)
        self.changes: list[str] = []
        self.doubts: list[Finding] = []
        """What an edit knows to be wrong with its result, and `check` could not see."""
        self.former_names: dict[str, str] = {}
        """What renamed values of the main graph were called in the original."""
        self.batching: Batching | None = None
        """Where the rows lie in each value, by its former name, once the batch has changed."""

    @property
    def graph(self) -> Graph:
        assert self.model.graph is not None
        return self.model.graph

    @property
    def is_espdl(self) -> bool:
        return self.model.format == "espdl"

    def say(self, change: str) -> None:
        self.changes.append(change)

    def former_name(self, name: str) -> str:
        return self.former_names.get(name, name)

    def drop_unused_data(self) -> None:
        """Keep the bytes of weights that were removed out of the data file."""
        if len(external_tensors(self.model)) < len(external_tensors(self.original)):
            compact(self.model)

    def drop_test_vectors(self) -> None:
        if self.graph.test_inputs or self.graph.test_outputs:
            self.graph.test_inputs, self.graph.test_outputs = [], []
            self.say("removed the test vectors, which no longer apply")


class Edit(ABC):
    """One change to a model, described and not yet made. `apply` makes it."""

    keeps_results: ClassVar[bool] = True
    """Whether every value that remains is meant to be computed as before."""

    @abstractmethod
    def run(self, draft: Draft) -> None:
        """Change the draft and say how. After an error the draft is thrown away."""
