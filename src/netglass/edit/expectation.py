"""What the original model says that an edited one should give."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from netglass.edit.batch.rows import Batching
from netglass.edit.declarations import certain_type
from netglass.edit.dims import dims_of, replace_symbol, with_dim
from netglass.edit.draft import Draft
from netglass.edit.edits.add_outputs import AddOutputs
from netglass.edit.joining.stages import Stage
from netglass.edit.samples import for_original, for_result
from netglass.graph.dialect import dialect_of
from netglass.graph.scope import output_names
from netglass.model.graph import ValueInfo
from netglass.model.model import Model
from netglass.model.types import Dim, TensorType
from netglass.model.walk import bodies
from netglass.run.feeds import FeedOptions, make_feeds
from netglass.run.seeds import is_random
from netglass.run.stepping.stepwise import run_as_written
from netglass.text import quoted

_BATCHES_WHEN_FREE = 3
_MOST_BATCHES = 8
"""A larger batch repeats the rows of these."""


class NotComparableError(Exception):
    """The original can't say what the edited model should give. Its text says why."""


class OtherSizesError(NotComparableError):
    """The original can't take the sizes at which the edited model is tried."""


def runnable(model: Model, original: Model) -> Model:
    """Any chip will do for ESP-DL, if it is the same for both models."""
    dialect = dialect_of(model)
    chips = getattr(dialect.usual_target(original), "chips", None)
    return dialect.runnable(model, chips[0].name if chips else None)


class Expectation:
    """The original runs first, and gives the values that the edited model starts from and ends at.

    After a change of the batch size it runs several times, and its rows are joined.
    """

    def __init__(self, draft: Draft, options: FeedOptions) -> None:
        self._draft = draft
        self._given = options.given
        self._dims = options.dims or {}
        self._shapes = options.shapes or {}
        self._batching = draft.batching or Batching(1, 1, {})
        size = self._batching.size
        free = self._batching.former_size * _BATCHES_WHEN_FREE
        self.batch_size = self._dims.get(size, free) if isinstance(size, str) else size
        self._probe = Draft(draft.original)
        interface = (value.name for value in (*draft.graph.inputs, *draft.graph.outputs))
        self._retyped = {name for name in interface if draft.former_name(name) in draft.retyped}

    def values(self) -> dict[str, Any]:
        """By their names in the edited model. Raises RunError if the original fails."""
        draft, probe = self._draft, self._probe
        inputs, main = draft.graph.required_inputs, probe.editor.tree.main
        known = set(main.defined_names)
        if draft.stages:
            return self._values_in_stages(known)
        if any(draft.former_name(value.name) not in known for value in inputs):
            raise NotComparableError("its inputs were inside a subgraph of the original")
        if draft.batching and _draws_numbers(draft.model):
            raise NotComparableError("its random numbers depend on the batch size")
        dims, shapes = self._size_inputs()
        if self._batching.shares_scale and self.batch_size < self._batching.former_size:
            raise NotComparableError("its scales depend on all rows of the batch")
        names = [*(value.name for value in inputs), *output_names(draft.graph)]
        former = {name: old for name in names if (old := draft.former_name(name)) in known}
        fed = {value.name for value in probe.graph.required_inputs}
        probe.commit()
        AddOutputs([old for old in former.values() if old not in fed]).run(probe)
        given = for_original(draft, self._given)
        first = make_feeds(probe.model, given=given, dims=dims, shapes=shapes)
        shared = {name: value for name, value in first.items() if name not in self._batching.rows}
        most = 1 if self._batching.shares_scale else _MOST_BATCHES
        count = min(-(-self.batch_size // self._batching.former_size), most)
        others = (
            make_feeds(probe.model, given=shared, dims=dims, shapes=shapes, seed=seed)
            for seed in range(1, count)
        )
        model = runnable(probe.model, draft.original)
        runs = [fed | run_as_written(model, fed) for fed in map(self._fitting, (first, *others))]
        joined = {
            name: self._joined(old, [run[old] for run in runs]) for name, old in former.items()
        }
        declared = {value.name: value for value in (*draft.graph.outputs, *inputs)}
        return {name: self._as_declared(value, declared[name]) for name, value in joined.items()}

    def _values_in_stages(self, known: set[str]) -> dict[str, Any]:
        """Models that were joined run one after another, on inputs that are made for the whole."""
        draft, probe = self._draft, self._probe
        if draft.batching or self._retyped:
            raise NotComparableError("its parts took other inputs before they were joined")
        given = for_result(draft, self._given)
        feeds = make_feeds(draft.model, given=given, dims=self._dims, shapes=self._shapes)
        values = {draft.former_name(name): value for name, value in feeds.items()}
        results = {name: draft.former_name(name) for name in output_names(draft.graph)}
        wanted = {*results.values(), *(n for each in draft.stages for n in each.inputs.values())}
        AddOutputs(sorted(wanted & known - {*probe.editor.tree.main.inputs})).run(probe)
        probe.commit()
        inputs, outputs = probe.graph.required_inputs, output_names(probe.graph)
        original = Stage(
            probe.model, {v.name: v.name for v in inputs}, [(n, n) for n in outputs], False
        )
        before = [each for each in reversed(draft.stages) if each.is_before]
        for stage in (*before, original, *(each for each in draft.stages if not each.is_before)):
            if not values.keys() >= set(stage.inputs.values()):
                raise NotComparableError("a part of it lacks the inputs to run alone")
            stage.run(values)
        return feeds | {name: values[old] for name, old in results.items() if old in values}

    def _fitting(self, feeds: dict[str, Any]) -> dict[str, Any]:
        """With values that the edited inputs can hold too, if their element types have changed."""
        inputs = {self._draft.former_name(each.name): each for each in self._draft.graph.inputs}
        retyped = (name for name in feeds if name in inputs and inputs[name].name in self._retyped)
        return feeds | {
            name: self._as_declared(feeds[name], inputs[name]).astype(feeds[name].dtype)
            for name in retyped
        }

    def _as_declared(self, value: Any, declared: ValueInfo) -> Any:
        if declared.name not in self._retyped or not isinstance(declared.type, TensorType):
            return value
        with np.errstate(all="ignore"):
            return value.astype(declared.type.dtype.numpy())

    def _size_inputs(self) -> tuple[dict[str, int], dict[str, Sequence[int]]]:
        """Declare the original's inputs at sizes that suit both. Gives the sizes not used up."""
        probe, used = self._probe, set[Dim]([self._batching.size])
        old_inputs = {value.name: value for value in probe.graph.required_inputs}
        analysis, inputs = probe.analysis, self._draft.graph.required_inputs
        shapes = {self._draft.former_name(name): shape for name, shape in self._shapes.items()}
        for new in inputs:
            name, declared = self._draft.former_name(new.name), dims_of(new.type)
            sizes = (self._dims.get(dim, dim) if isinstance(dim, str) else dim for dim in declared)
            wanted: list[Any] = list(shapes.pop(name, sizes) if declared else ())
            if (rows := self._batching.rows.get(name)) and rows.axis < len(wanted):
                is_own_axis = rows.per_row == 1
                if is_own_axis and isinstance(size := wanted[rows.axis], int):
                    self.batch_size = size
                wanted[rows.axis] = self._batching.former_size if is_own_axis else None
            had = dims_of(certain_type(analysis, analysis.tree.main, name))
            for axis, (was, now) in enumerate(zip(had, wanted, strict=False)):
                if isinstance(now, int):
                    used.update(declared[axis : axis + 1])
                    self._settle(old_inputs.get(name), axis, was, now)
        return {dim: size for dim, size in self._dims.items() if dim not in used}, shapes

    def _settle(self, value: ValueInfo | None, axis: int, was: Dim, now: int) -> None:
        """Make an axis of an input, or of an inner value, `now` long in the original."""
        if isinstance(was, str):
            replace_symbol(self._probe.model, was, now)
        elif was is None and value is not None:
            value.type = with_dim(value.type, axis, now)
        elif was not in (None, now):
            raise OtherSizesError("the original takes other sizes")

    def _joined(self, name: str, values: list[Any]) -> Any:
        """One value from those of several runs, with as many rows as the new batch has."""
        if (rows := self._batching.rows.get(name)) is None:
            return values[0]
        if not isinstance(rows.outer, int) or not isinstance(values[0], np.ndarray):
            raise NotComparableError(f"the rows of {quoted(name)} can't be told apart")
        shape, former = values[0].shape, self._batching.former_size
        before, after = shape[: rows.axis], shape[rows.axis + 1 :]
        inner = shape[rows.axis] // (rows.outer * former)
        parts = [value.reshape(*before, rows.outer, former, inner, *after) for value in values]
        joined = np.concatenate(parts, rows.axis + 1)
        chosen = joined.take(np.arange(self.batch_size), rows.axis + 1, mode="wrap")
        return chosen.reshape(*before, rows.outer * self.batch_size * inner, *after)


def _draws_numbers(model: Model) -> bool:
    """A Dropout is left out: exporters give it a constant that switches it off."""
    nodes = (node for body in bodies(model) for node in body.nodes)
    return any(is_random(node) and node.op != "Dropout" for node in nodes)
