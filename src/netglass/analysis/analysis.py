"""The one analysis of a model, which checks, edits, pictures and the viewer share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property

from netglass.analysis.cost import ModelCosts
from netglass.analysis.infer.engine import Engine, Frame, frames_within
from netglass.analysis.infer.inputs import checked_sizes, fix_inputs, input_facts
from netglass.graph.scope import Scope, ScopeTree
from netglass.model.model import Model, checked
from netglass.operators.facts import Fact


class Analysis:
    """What is known of a model at given sizes. No node is visited until a frame is asked for.

    `dims` gives sizes to the inputs' symbols, and `shapes` gives whole inputs their shapes.
    As a rule, an open size is taken to be 1 or more, and an input to keep its default. What is
    written into a model must hold `for_any_feed`, and then neither is taken for granted.
    A picture is made without `read_external_data`, which may be any file of the user's.
    It is a snapshot: after a change to the model, make a new one.
    """

    def __init__(
        self,
        model: Model | ScopeTree,
        dims: Mapping[str, int] | None = None,
        shapes: Mapping[str, Sequence[int]] | None = None,
        *,
        for_any_feed: bool = False,
        trust_declared_shapes: bool = True,
        read_external_data: bool = True,
    ) -> None:
        self.tree = model if isinstance(model, ScopeTree) else ScopeTree(checked(model))
        self.model = self.tree.model
        self.dims, self.shapes = checked_sizes(dims, shapes)
        sizes, overridden = fix_inputs(self.model, self.dims, self.shapes)
        is_trusted = trust_declared_shapes and not overridden
        self.engine = Engine(
            self.tree, trust_declared_shapes=is_trusted, read_external_data=read_external_data
        )
        self.inputs = input_facts(self.engine, sizes, self.shapes, for_any_feed=for_any_feed)
        self._unreached: dict[Scope, Frame] = {}

    @property
    def open_symbols(self) -> list[str]:
        """The inputs' symbols that were given no size."""
        return [name for name, size in self.engine.symbols.items() if not isinstance(size, int)]

    def at_sizes(self, dims: Mapping[str, int]) -> Analysis:
        """The same model with more of its symbols given sizes."""
        if not dims:
            return self
        reads = self.engine.read_external_data
        return Analysis(self.tree, {**dims, **self.dims}, self.shapes, read_external_data=reads)

    @cached_property
    def without_sizes(self) -> Analysis:
        """The model as a runtime sees it on loading, before any size is given."""
        return Analysis(self.tree) if self.dims or self.shapes else self

    @cached_property
    def main(self) -> Frame:
        """Inference over the main graph, and through it over all that runs."""
        frame = Frame(self.engine, self.tree.main)
        frame.run(self.inputs)
        return frame

    @cached_property
    def costs(self) -> ModelCosts:
        return ModelCosts(self.main, self.frame)

    def frames(self, scope: Scope) -> list[Frame]:
        """One for each different call of a function, and none for what never runs."""
        return self._frames.get(scope, [])

    def frame(self, scope: Scope) -> Frame:
        """The first of those. For a scope that never runs, only its element types count."""
        if frames := self.frames(scope):
            return frames[0]
        if scope not in self._unreached:
            outer = self.frame(scope.parent) if scope.parent else None
            frame = Frame(self.engine, scope, outer=outer)
            frame.run([])
            self._unreached[scope] = frame
        return self._unreached[scope]

    def fact(self, scope: Scope, name: str) -> Fact:
        return self.frame(scope).fact(name)

    @cached_property
    def _frames(self) -> dict[Scope, list[Frame]]:
        found: dict[Scope, list[Frame]] = {}
        for frame in frames_within(self.main):
            found.setdefault(frame.scope, []).append(frame)
        return found
