"""Inference that stops at each node, so that a rule can patch it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from netglass.analysis.infer.engine import Engine, Frame, frames_within
from netglass.checks.locations import Location, at_body
from netglass.edit.lookup import node_label
from netglass.edit.tracing.plan import (
    Choice,
    Harm,
    NodePatch,
    Obstacle,
    ObstacleError,
    Picks,
    TracePlan,
)
from netglass.edit.tracing.visit import NOT_FOLLOWED, TracedNode
from netglass.graph.scope import Scope, ScopeTree
from netglass.operators.call import Call, ShapeConflictError
from netglass.operators.entry import Operator
from netglass.operators.evaluation import Evaluation
from netglass.operators.facts import Fact

_Option = TypeVar("_Option")
_Traced = TypeVar("_Traced", bound=TracedNode)


@dataclass
class _Notes:
    patches: list[NodePatch] = field(default_factory=list)
    obstacles: list[Obstacle] = field(default_factory=list)


class Tracer(Engine, ABC, Generic[_Traced]):
    """One trace."""

    def __init__(self, tree: ScopeTree, picks: Picks) -> None:
        super().__init__(tree, trust_declared_shapes=False)
        self.picks = picks
        self.choices: list[Choice] = []
        self.frames: dict[Frame, _Notes] = {}
        """Also those of a loop's trial turns, whose notes don't count."""
        self._progress = 0
        self._outermost: list[str] = []
        """The outputs of the main graph's node that is being traced."""

    @abstractmethod
    def visit(self, call: Call, operator: Operator | None) -> _Traced: ...

    @abstractmethod
    def follow(self, visit: _Traced) -> list[Fact]:
        """A node's outputs at the new sizes, or none to leave it to inference.

        Raises ObstacleError if it can't follow them.
        """

    def choose(
        self, key: Hashable, options: Sequence[_Option], location: Location, value: str = ""
    ) -> _Option:
        """For the node being traced, or for the input `value`. The likeliest option comes first."""
        if options[1:]:
            values = [value] if value else self._outermost
            self.choices.append(Choice(key, len(options), values, location))
        return options[min(self.picks.get(key, 0), len(options) - 1)]

    def trace(self, inputs: Sequence[Fact], plan: TracePlan) -> Frame:
        main = _TracedFrame(self, self.tree.main)
        main.run(inputs)
        plan.choices = self.choices
        by_body: dict[Scope, list[Any]] = {}
        for frame in frames_within(main):
            notes = self.frames.get(frame) or _Notes()
            plan.obstacles += notes.obstacles
            if frame.scope not in by_body:
                plan.patches += notes.patches
            if by_body.setdefault(frame.scope, notes.patches) != notes.patches:
                message = "its calls need different sizes, and one is baked in"
                plan.obstacles.append(
                    self.final_obstacle(Harm.FAILS, at_body(frame.scope), message)
                )
        plan.obstacles.sort(key=lambda obstacle: obstacle.progress)
        return main

    def final_obstacle(self, harm: Harm, location: Location, message: str) -> Obstacle:
        """One that shows only when all nodes are traced."""
        reads = [location.value] if location.value else self.tree.main.outputs
        return Obstacle(harm, location, message, (self._progress + 1, 0), reads)

    def evaluate(self, operator: Operator | None, call: Call) -> Evaluation:
        self._progress += 1
        self.fresh()  # Or else inference would recall this result for the next node like it.
        visit, results = self.visit(call, operator), None
        notes = self.frames.setdefault(visit.frame, _Notes())
        try:
            results = self.follow(visit)
            notes.patches += visit.patches
        except ObstacleError as error:
            visit.objections.append(error)
        except ShapeConflictError as conflict:
            visit.objections.append(ObstacleError(Harm.FAILS, f"would fail: {conflict}"))
        except NOT_FOLLOWED:
            visit.objections.append(
                ObstacleError(Harm.HIDES, "depends on sizes that can't be worked out")
            )
        for objection in visit.objections:
            location, progress = visit.location, (self._progress, objection.slot)
            message = f"{node_label(call.node)} {objection}"
            notes.obstacles.append(
                Obstacle(objection.harm, location, message, progress, self._outermost)
            )
        return Evaluation(results) if results else super().evaluate(operator, call)


class _TracedFrame(Frame):
    engine: Tracer[Any]

    def infer_nodes(self, positions: Iterable[int]) -> None:
        for position in positions:
            self.engine._outermost = self.scope.nodes[position].outputs
            super().infer_nodes([position])
