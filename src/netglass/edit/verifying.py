"""Running a model before and after its edits, on inputs that mean the same to both."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from netglass.checks.findings import Finding, Severity
from netglass.edit.dims import InputAxis, dims_of
from netglass.edit.draft import Draft
from netglass.edit.expectation import Expectation, NotComparableError, OtherSizesError, runnable
from netglass.edit.samples import for_result
from netglass.errors import RunError
from netglass.graph.scope import output_names
from netglass.model.graph import Graph
from netglass.model.model import Model
from netglass.run.child import AbortedError
from netglass.run.comparator import USUAL_TOLERANCE, ValueComparison, compare_values
from netglass.run.distance import Tolerance, badness
from netglass.run.feeds import FeedOptions, make_feeds
from netglass.run.runtime import LoadError
from netglass.run.stepping.stepwise import run_as_written
from netglass.text import listing, quoted

Axes: TypeAlias = dict[str, list[InputAxis]]
"""Each open dimension's inputs and axes. One without a name is called as in `x:2`."""

_MOST_DIMENSIONS_TRIED_ALONE = 8
_SIZE_OF_WHAT_WAS_EMPTY = 3


@dataclass
class _SizedRun:
    """Both models at one set of sizes."""

    shapes: dict[str, tuple[int, ...]]
    """Of the edited model's inputs."""
    batch_size: int
    gap: NotComparableError | None = None
    original_error: RunError | None = None
    error: RunError | None = None
    outputs: list[ValueComparison] = field(default_factory=list)

    @property
    def is_to_blame(self) -> bool:
        """Whether the result fails in a way that the original does not."""
        if self.error is None or self.original_error is None:
            return self.error is not None
        return isinstance(self.error, LoadError) and not isinstance(self.original_error, LoadError)


class Verifier:
    def __init__(
        self, draft: Draft, dims: Mapping[str, int], shapes: Mapping[str, Sequence[int]]
    ) -> None:
        self._draft = draft
        self._options = FeedOptions(None, dims, shapes)
        self._result = runnable(draft.model, draft.original)
        self._axes = _open_axes(draft.model)
        self._free = [
            name
            for name, axes in self._axes.items()
            if name not in dims and not any(each in shapes for each, _ in axes)
        ]
        self._untried: list[str] = []
        self.sizes: list[dict[str, int]] = []
        """Those of the open dimensions, for each time that the result ran."""

    def run(self, *, must_agree: bool) -> tuple[list[ValueComparison], list[Finding]]:
        """Each output at its worst, and what is wrong or could not be told."""
        attempts = [self._attempt(FeedOptions(sample)) for sample in self._draft.samples]
        first = self._attempt(self._options, at_first_sizes=True)
        attempts += [first, *self._at_other_sizes(first)]
        if failed := next((each for each in attempts if each.is_to_blame), None):
            assert failed.error is not None
            message = f"the result does not run{self._at(failed)}: {_cause(failed.error)}"
            return [], [_fault("does-not-run", "graph", message)]
        ran = [each for each in attempts if each.error is None]
        self.sizes = list({str(s): s for s in map(self._sizes_of, ran) if s}.values())
        outputs, findings = [], list(self._limits(first, ran))
        compared = [each for each in ran if not each.gap] or ran
        for position, name in enumerate(output_names(self._draft.graph) if ran else ()):
            worst = max(compared, key=lambda each: _badness(each.outputs[position]))
            outputs.append(output := worst.outputs[position])
            if must_agree and output.is_compared and not output.agrees:
                message = f"{quoted(name)} has changed{self._at(worst)}: {output.outcome}"
                findings.append(_fault("changed-output", f"graph.output[{position}]", message))
        return outputs, findings

    def _limits(self, first: _SizedRun, ran: list[_SizedRun]) -> Iterator[Finding]:
        advice = "give sizes that suit it, with --dim or --shape"
        if error := first.original_error:
            if all(each.original_error for each in ran):
                too = " too" if first.error else ""
                message = f"not verified: the original fails{too}{self._at(first)}: {_cause(error)}"
                if isinstance(error, LoadError):
                    advice = "see `netglass check`"
                elif isinstance(error, AbortedError) and error.timed_out:
                    advice = error.help
                yield Finding("not-verified", Severity.WARNING, message, "graph", advice)
        elif self._untried:
            message = f"no second size of {listing(self._untried)} could be verified"
            yield Finding("not-verified", Severity.NOTE, message, "graph", advice)

    def _at_other_sizes(self, first: _SizedRun) -> Iterator[_SizedRun]:
        """Doubling keeps what sizes must be multiples or sums of. Only the last resort halves."""
        is_cut_off = first.gap and not first.original_error
        if first.is_to_blame or isinstance(first.original_error, LoadError):
            return
        if is_cut_off and not isinstance(first.gap, OtherSizesError) and not self._draft.batching:
            return
        sizes = {name: size for name, size in self._sizes_of(first).items() if name in self._free}
        if empty := {name: _SIZE_OF_WHAT_WAS_EMPTY for name, size in sizes.items() if not size}:
            dims = {**(self._options.dims or {}), **empty}
            yield self._attempt(self._options._replace(dims=dims))
        if not (names := [name for name, size in sizes.items() if size]):
            return
        together = self._scaled(first, names, 2)
        if together.error is None or (together.is_to_blame and not together.gap):
            yield together
            return
        were_open = _open_axes(self._draft.original)
        self._untried += names[_MOST_DIMENSIONS_TRIED_ALONE:]
        for name in names[:_MOST_DIMENSIONS_TRIED_ALONE]:
            larger = self._scaled(first, [name], 2) if names[1:] else together
            is_told = larger.error is None or (larger.is_to_blame and not larger.gap)
            smaller = larger if is_told or sizes[name] < 2 else self._scaled(first, [name], 0.5)
            is_own_fault = smaller.is_to_blame and not (smaller.gap and name in were_open)
            if smaller.error is None or is_own_fault:
                yield smaller
            else:
                self._untried.append(name)

    def _scaled(self, first: _SizedRun, names: Sequence[str], factor: float) -> _SizedRun:
        shapes = {name: list(shape) for name, shape in first.shapes.items()}
        for each, axis in (place for name in names for place in self._axes[name]):
            shapes[each][axis] = int(shapes[each][axis] * factor)
        dims = dict(self._options.dims or {})
        if (batching := self._draft.batching) and batching.size in names:
            dims[str(batching.size)] = int(first.batch_size * factor)
        return self._attempt(FeedOptions(None, dims, shapes))

    def _attempt(self, options: FeedOptions, *, at_first_sizes: bool = False) -> _SizedRun:
        draft, expectation = self._draft, Expectation(self._draft, options)
        attempt, expected = _SizedRun({}, 0), {}
        try:
            expected = expectation.values()
        except NotComparableError as reason:
            attempt.gap = reason
        except RunError as error:
            attempt.gap, attempt.original_error = NotComparableError("the original does not"), error
        if attempt.gap:
            options = options._replace(given=for_result(draft, options.given))
            feeds = make_feeds(draft.model, **options._asdict())
        else:
            feeds = {value.name: expected[value.name] for value in draft.graph.required_inputs}
        attempt.shapes = {n: v.shape for n, v in feeds.items() if isinstance(v, np.ndarray)}
        attempt.batch_size = expectation.batch_size
        try:
            results = run_as_written(self._result, feeds)
        except RunError as error:
            attempt.error = error
            if at_first_sizes and attempt.gap and not attempt.original_error:
                attempt.original_error = self._error_of_original()
            return attempt
        gap = f"runs; {attempt.gap}" if attempt.gap else "runs; the original can't give it"
        attempt.outputs = [
            self._compare(name, expected[name], results[name])
            if name in expected
            else ValueComparison(name, None, gap, is_compared=False)
            for name in output_names(draft.graph)
        ]
        return attempt

    def _error_of_original(self) -> RunError | None:
        """At the sizes that it declares."""
        original = runnable(self._draft.original, self._draft.original)
        try:
            run_as_written(original, make_feeds(original))
        except RunError as error:
            return error
        return None

    def _compare(self, name: str, expected: Any, found: Any) -> ValueComparison:
        draft = self._draft
        is_reordered = draft.batching or draft.rounds_differently
        tolerance = _reordering_tolerance(expected) if is_reordered else USUAL_TOLERANCE
        return compare_values(name, expected, found, tolerance, draft.min_snr_db)

    def _sizes_of(self, attempt: _SizedRun) -> dict[str, int]:
        places = ((name, *axes[0]) for name, axes in self._axes.items())
        return {
            name: attempt.shapes[each][axis]
            for name, each, axis in places
            if axis < len(attempt.shapes.get(each, ()))
        }

    def _at(self, attempt: _SizedRun) -> str:
        sizes = self._sizes_of(attempt)
        return f" at {sizes_text(sizes)}" if sizes else ""


def sizes_text(sizes: Mapping[str, int]) -> str:
    return listing([f"{name}={size}" for name, size in sizes.items()])


def _open_axes(model: Model) -> Axes:
    axes: Axes = {}
    for value in (model.graph or Graph()).required_inputs:
        for axis, dim in enumerate(dims_of(value.type)):
            if not isinstance(dim, int):
                axes.setdefault(dim or f"{value.name}:{axis}", []).append((value.name, axis))
    return axes


def _badness(output: ValueComparison) -> tuple[bool, tuple[float, float]]:
    return not output.agrees, badness(output.distance)


def _reordering_tolerance(expected: Any) -> Tolerance:
    """Where sums are made in another order, errors grow with the largest value."""
    if not isinstance(expected, np.ndarray) or expected.dtype.kind != "f":
        return USUAL_TOLERANCE
    relative = max(USUAL_TOLERANCE.rtol, 10 * float(np.finfo(expected.dtype).eps))
    largest = float(np.abs(expected[np.isfinite(expected)]).max(initial=0))
    return Tolerance(USUAL_TOLERANCE.atol + relative * largest)


def _cause(error: RunError) -> str:
    return error.detail or error.message


def _fault(code: str, where: str, message: str) -> Finding:
    return Finding(code, Severity.ERROR, message, where, "make the edits one by one to see which")
