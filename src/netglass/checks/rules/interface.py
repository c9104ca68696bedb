"""Inputs and outputs: what a model declares to its callers."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.checks.findings import Severity
from netglass.checks.locations import Location, at_body
from netglass.checks.registry import Problem, rule
from netglass.checks.subject import When
from netglass.graph.scope import Scope
from netglass.model.graph import ValueInfo
from netglass.model.types import TensorType, Type
from netglass.text import plural, quoted


@rule("no-outputs", Severity.ERROR, When.ALWAYS)
def no_outputs(scope: Scope) -> Iterator[Problem]:
    """A graph or function has no outputs, so it computes nothing."""
    if not scope.body.outputs:
        yield Problem(at_body(scope), "the graph has no outputs", "mark its results as outputs")


@rule("no-inputs", Severity.WARNING, When.ALWAYS)
def no_inputs(scope: Scope) -> Iterator[Problem]:
    """The main graph has no inputs, so a caller can't feed it anything."""
    if (graph := scope.main_graph) and not graph.inputs:
        fix = "declare its inputs; an exporter may have folded them into constants"
        yield Problem(at_body(scope), "the graph has no inputs", fix)


@rule("untyped-input", Severity.ERROR, When.ALWAYS)
def untyped_input(scope: Scope) -> Iterator[Problem]:
    """An input of the main graph has no type, so no runtime can accept data for it."""
    yield from _untyped(scope, "input")


@rule("untyped-output", Severity.WARNING)
def untyped_output(scope: Scope) -> Iterator[Problem]:
    """An output of the main graph has no type. onnxruntime infers one; other tools refuse."""
    yield from _untyped(scope, "output")


def _untyped(scope: Scope, side: str) -> Iterator[Problem]:
    for place, title, value in _ends(scope, side):
        declared = value.type or Type()
        if type(declared) is Type or (isinstance(declared, TensorType) and not declared.dtype):
            yield Problem(place, f"{title} has no type", "give its element type and shape")
        elif isinstance(declared, TensorType) and not declared.dtype.known:
            message = f"{title} has the element type {int(declared.dtype)}, which does not exist"
            yield Problem(place, message, "give one of ONNX's element types", Severity.ERROR)


@rule("unknown-rank", Severity.WARNING)
def unknown_rank(scope: Scope) -> Iterator[Problem]:
    """An input or output of the main graph has no shape, which the specification requires."""
    for place, title, value in _ends(scope, "input", "output"):
        if isinstance(value.type, TensorType) and value.type.shape is None:
            fix = "give its rank at least: sizes may be symbols, or unknown"
            yield Problem(place, f"{title} has no shape", fix)


@rule("negative-dimension", Severity.WARNING)
def negative_dimension(scope: Scope) -> Iterator[Problem]:
    """An input or output has a size such as -1. onnxruntime reads it as unknown; others fail."""
    for place, title, value in _ends(scope, "input", "output"):
        for axis, dim in enumerate(getattr(value.type, "shape", None) or ()):
            if isinstance(dim, int) and dim < 0:
                fix = "name the dimension instead, as in 'batch'"
                yield Problem(place, f"axis {axis} of {title} has the size {dim}", fix)
                break


@rule("duplicate-output", Severity.WARNING)
def duplicate_output(scope: Scope) -> Iterator[Problem]:
    """The main graph lists one value as an output twice."""
    seen = set()
    for place, title, value in _ends(scope, "output"):
        if value.name in seen:
            yield Problem(place, f"{title} is listed twice", "remove one of them")
        seen.add(value.name)


@rule("no-graph-name", Severity.WARNING)
def no_graph_name(scope: Scope) -> Iterator[Problem]:
    """The main graph has no name, which the specification requires."""
    if (graph := scope.main_graph) and graph.nodes and not graph.name:
        yield Problem(at_body(scope), "the graph has no name", "give it any name")


@rule("weights-as-inputs", Severity.NOTE)
def weights_as_inputs(scope: Scope) -> Iterator[Problem]:
    """Weights are listed as inputs too. From IR version 4 that keeps runtimes from folding them."""
    both = [end for end in _ends(scope, "input") if end[2].name in scope.defaults]
    for place, title, _ in both[:1]:
        message = f"callers may override {plural(len(both), 'weight')}, such as {title}"
        fix = "unless that is meant, take them off with `netglass edit --freeze-weights`"
        yield Problem(place, message, fix)


def _ends(scope: Scope, *sides: str) -> Iterator[tuple[Location, str, ValueInfo]]:
    """The main graph's inputs or outputs, each after its place and what to call it."""
    for side in sides if scope.main_graph else ():
        for position, value in enumerate(getattr(scope.body, f"{side}s")):
            yield (
                at_body(scope, side, position, value=value.name),
                f"{side} {quoted(value.name)}",
                value,
            )
