"""A model under examination: what was asked about it, and the facts that several rules share."""

from __future__ import annotations

from functools import cached_property

from netglass.analysis.analysis import Analysis
from netglass.analysis.infer.engine import Frame
from netglass.checks.claims import Claim, doubtful_claims
from netglass.checks.data_files import NamedFile, named_files
from netglass.checks.stored import Stored, is_unusual, stored_in
from netglass.errors import LimitError
from netglass.graph.liveness import called_functions
from netglass.graph.scope import Scope
from netglass.model.attribute import Attribute
from netglass.model.graph import Node
from netglass.model.tensor import Tensor
from netglass.operators.facts import UNKNOWN, Fact
from netglass.targets.onnxruntime import release_of
from netglass.targets.placement import NodePlacement
from netglass.targets.target import Target
from netglass.targets.target import When as When


class Subject:
    def __init__(self, analysis: Analysis, target: Target | None, *, scans_weights: bool) -> None:
        self.analysis = analysis
        self.tree = analysis.tree
        self.model = model = analysis.model
        self.target = target or self.tree.dialect.usual_target(model) or release_of()
        self.title = self.target.title
        """What the model is checked for. A vendor that is asked adds its version."""
        self.caveats = [self.target.caveat]
        self.placement: NodePlacement | None = None
        self.scans_weights = scans_weights
        self.release = release_of(self.target.runtime_version)
        self.occasion = self.target.occasions.get(model.format, When.ALWAYS)
        """If the target does not take the model's format, only the rules for any model apply."""
        self.scopes = [each for each in self.tree.walk() if not each.is_main or model.graph]
        self.unusual = {scope: stored_in(scope, is_unusual) for scope in self.scopes}
        """The tensors that rules about types, sizes and data files need to look at."""
        self._unread: dict[Scope, set[str]] = {}
        self._claims: dict[Scope, list[Claim]] = {}
        self._attributes: dict[int, dict[str, Attribute]] = {}
        self._called = called_functions(self.tree)
        self.why_not_inferred = ""
        self.frames: dict[Scope, list[Frame]] = {scope: [] for scope in self.scopes}
        """What inference found: for a function, a frame for each different call."""
        try:
            for scope in self.scopes:
                if analysis.frames(scope.root):
                    self.frames[scope] = analysis.frames(scope) or [analysis.frame(scope)]
        except LimitError as error:
            self.why_not_inferred = error.message

    @cached_property
    def external(self) -> list[tuple[Stored, Tensor]]:
        """The tensors, and the parts of sparse ones, whose data lies in other files."""
        stored = (each for scope in self.scopes for each in self.unusual[scope])
        return [(each, part) for each in stored for part in each.parts if part.is_external]

    @cached_property
    def data_files(self) -> list[NamedFile]:
        return named_files(self.external)

    def unread(self, scope: Scope) -> set[str]:
        """Its own values that no node reads."""
        if scope not in self._unread:
            consumers = scope.consumers
            self._unread[scope] = {name for name in scope.defined_names if name not in consumers}
        return self._unread[scope]

    def claims(self, scope: Scope) -> list[Claim]:
        """Its declarations that may be wrong."""
        if scope not in self._claims:
            frames = self.frames[scope]
            self._claims[scope] = doubtful_claims(frames[0]) if frames else []
        return self._claims[scope]

    def attributes_of(self, node: Node) -> dict[str, Attribute]:
        """By name. A faulty node may have thousands, and a finding for each."""
        if id(node) not in self._attributes:
            self._attributes[id(node)] = {each.name: each for each in reversed(node.attributes)}
        return self._attributes[id(node)]

    def fact(self, scope: Scope, name: str) -> Fact:
        return frames[0].fact(name) if (frames := self.frames[scope]) else UNKNOWN

    def is_reached(self, scope: Scope) -> bool:
        """False for a branch that the shapes rule out. Its types count, and its sizes don't."""
        return bool(self.frames[scope] and self.analysis.frames(scope))

    def is_idle(self, scope: Scope) -> bool:
        """Whether it is part of a function that nothing calls."""
        return scope.function is not None and scope.root not in self._called
