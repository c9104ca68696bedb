"""A model under examination: what was asked about it, and the facts that several rules share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from netglass.analysis.infer.engine import Frame, frames_within
from netglass.analysis.infer.inference import infer_vetted
from netglass.analysis.naming import node_name_uses
from netglass.checks.operands import vet
from netglass.checks.scope import Scope, Stored
from netglass.errors import LimitError
from netglass.model.graph import Function, Graph
from netglass.model.model import Model
from netglass.model.tensor import Tensor
from netglass.model.walk import walk_body
from netglass.targets.onnxruntime import release_of
from netglass.targets.target import Target
from netglass.targets.target import When as When


def _usual_target(model: Model) -> Target:
    if model.format != "espdl":
        return release_of()
    from netglass.espdl.hints import chips_by_weights
    from netglass.targets.espressif import Chips

    return Chips(*chips_by_weights(model.graph or Graph()).chips)


class Subject:
    def __init__(
        self,
        model: Model,
        target: Target | None,
        *,
        scans_weights: bool,
        dims: Mapping[str, int] | None,
        shapes: Mapping[str, Sequence[int]] | None,
    ) -> None:
        self.model = model
        self.is_espdl = model.format == "espdl"
        self.target = target or _usual_target(model)
        self.scans_weights = scans_weights
        self.release = release_of(self.target.runtime_version)
        self.occasion = self.target.occasions.get(model.format, When.ALWAYS)
        """If the target does not take the model's format, only the rules for any model apply."""
        self.functions = {function.key: function for function in model.functions}
        self.frame: Frame | None = None
        self.why_not_inferred = ""
        try:
            self.frame = infer_vetted(model, dims, shapes, None if self.is_espdl else vet).frame
        except LimitError as error:
            self.why_not_inferred = error.message
        self.scopes = list(self._scopes())

    @cached_property
    def name_uses(self) -> Counter[str]:
        return node_name_uses(self.model)

    @property
    def title(self) -> str:
        """What the model is checked for."""
        return self.target.title

    @cached_property
    def external(self) -> list[tuple[Stored, Tensor]]:
        """The tensors, and the parts of sparse ones, whose data lies in other files."""
        stored = (each for scope in self.scopes for each in scope.stored)
        return [(each, part) for each in stored for part in each.parts if part.is_external]

    def _scopes(self) -> Iterator[Scope]:
        if self.model.graph is not None:
            frames = [self.frame] if self.frame else []
            yield from Scope(self, self.model.graph, "graph", frames).with_nested()
        if not self.model.functions:
            return
        calls, called = self._function_frames(), self._called_functions()
        for position, function in enumerate(self.model.functions):
            path, frames = f"functions[{position}]", calls.get(id(function), [])
            is_idle = function.key not in called
            yield from Scope(self, function, path, frames, is_idle=is_idle).with_nested()

    def _function_frames(self) -> dict[int, list[Frame]]:
        """By the function's id, a frame for each different call of it."""
        found: dict[int, list[Frame]] = {}
        for frame in frames_within(self.frame) if self.frame else ():
            if isinstance(frame.body, Function):
                found.setdefault(id(frame.body), []).append(frame)
        return found

    def _called_functions(self) -> set[tuple[str, str, str]]:
        called: set[tuple[str, str, str]] = set()
        pending = self.callees(self.model.graph or Graph())
        while pending:
            if (key := pending.pop()) not in called:
                called.add(key)
                pending += self.callees(self.functions[key])
        return called

    def callees(self, body: Graph | Function) -> list[tuple[str, str, str]]:
        """The keys of the model's functions that a body calls, at any depth of subgraphs."""
        nodes = (node for visit in walk_body(body) for node in visit.body.nodes)
        keys = (node.key for node in nodes)
        return [key for key in dict.fromkeys(keys) if key in self.functions]
