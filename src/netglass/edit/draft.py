"""What every edit is, and the copy of a model that it works on."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, ClassVar

from netglass.analysis.analysis import Analysis
from netglass.checks.findings import Finding
from netglass.edit.declarations import FormerTypes
from netglass.edit.joining.stages import Stage
from netglass.errors import NetglassError, UsageError
from netglass.graph.dialect import dialect_of
from netglass.model.graph import Graph, Node
from netglass.model.model import Model
from netglass.model.walk import bodies
from netglass.rewrite.copying import copied
from netglass.rewrite.editor import Editor, Removed
from netglass.rewrite.runner import Effect, PassProgress

if TYPE_CHECKING:
    from netglass.edit.batch.rows import Batching
    from netglass.edit.fitting.verdict import FitVerdict
    from netglass.edit.lengths.resizing import Stuck
    from netglass.run.feeds import Given


class EditError(NetglassError):
    """The edited model would be worse than the original. `findings` says how."""

    findings: Sequence[Finding] = ()


class Draft:
    """A model being edited, and the account of what was done to it."""

    def __init__(self, original: Model, target: str | None = None) -> None:
        self.original = original
        self.target = target
        """What the model is checked for."""
        self.model = copied(original)
        self.editor = Editor(self.model)
        self._copies = _nodes_of(self.model)
        self.changes: list[str] = []
        self.findings: list[Finding] = []
        """What an edit knows to be wrong with its result, and `check` could not see."""
        self.former_names: dict[str, str] = {}
        """What renamed values of the main graph were called in the original."""
        self.retyped: set[str] = set()
        """The inputs and outputs that were given another element type, by their former names."""
        self.batching: Batching | None = None
        """Where the rows lie in each value, by its former name, once the batch has changed."""
        self.stages: list[Stage] = []
        """The models that were joined to it, for `verify`."""
        self.stuck: Stuck | None = None
        """A change of sizes that the graph could not follow. A later one may complete it."""
        self.effects: list[Effect] = []
        """What each run of a pass did."""
        self.most_effects: int | None = None
        """Where passes stop, for finding the one that changes the results."""
        self.progress: PassProgress | None = None
        self.rounds_differently = False
        """Whether floats are now summed or folded in another order, which `verify` allows for."""
        self.min_snr_db: float | None = None
        """After a change of precision, what `verify` asks of an output in place of a tolerance."""
        self.fit_verdict: FitVerdict | None = None
        """As the last `Fit` left the model."""
        self.samples: list[Given] = []
        """Inputs of the original that `verify` tries besides those it makes up."""
        self._former_types: FormerTypes | None = None

    @property
    def graph(self) -> Graph:
        assert self.model.graph is not None
        return self.model.graph

    @cached_property
    def analysis(self) -> Analysis:
        """Of the model as it was committed, over the editor's scopes."""
        return Analysis(self.editor.tree)

    def say(self, change: str) -> None:
        self.changes.append(change)

    def former_name(self, name: str) -> str:
        return self.former_names.get(name, name)

    def origin_of(self, node: Node) -> int | None:
        """The `id` of the original's node that this one is a copy of."""
        return self._origins.get(id(node))

    @cached_property
    def _origins(self) -> dict[int, int]:
        return dict(zip(map(id, self._copies), map(id, _nodes_of(self.original)), strict=True))

    def expect_new_types(self) -> None:
        """Call it before a change that may alter types. The next commit declares those anew."""
        if self._former_types is None:
            if self.editor.is_open:
                self.commit()
            self._former_types = FormerTypes(self.editor.tree)

    def commit(self, *, resized: bool = False, keep_tree: bool = False) -> None:
        """Make the model whole. Scopes and graph editors from before are then void.

        `resized` says that a fixed size of an input has changed. `keep_tree` is the editor's.
        """
        self.editor.commit(keep_tree=keep_tree)
        vars(self).pop("analysis", None)
        if leftovers := self.editor.leftovers:
            self.say(f"removed {leftovers} that nothing needs any more")
            self.editor.leftovers = Removed()
        if self._former_types is not None:
            if lines := self._former_types.redeclare(self.analysis, resized=resized):
                self.changes += lines
                del self.analysis  # It held the results against the former declarations.
            self._former_types = None

    def require_onnx(self, action: str) -> None:
        """For an edit that a compiled model can't take. `action` completes "can't"."""
        if (dialect := dialect_of(self.model)).is_compiled:
            raise UsageError(
                f"an {dialect.title} model can't {action}: it was quantised as it is",
                help="edit its ONNX source, then export that again with esp-ppq",
            )

    def drop_test_vectors(self) -> None:
        if self.graph.test_inputs or self.graph.test_outputs:
            self.graph.test_inputs, self.graph.test_outputs = [], []
            self.say("removed the test vectors, which no longer apply")


def _nodes_of(model: Model) -> list[Node]:
    return list(chain.from_iterable(body.nodes for body in bodies(model)))


class Edit(ABC):
    """One change to a model, described and not yet made. `apply` makes it."""

    keeps_results: ClassVar[bool] = True
    """Whether every value that remains is meant to be computed as before."""
    is_local: ClassVar[bool] = False
    """Whether it reaches graphs only through `draft.editor`, and so needs no commit around it."""

    @abstractmethod
    def run(self, draft: Draft) -> None:
        """Change the draft and say how. After an error the draft is thrown away."""
