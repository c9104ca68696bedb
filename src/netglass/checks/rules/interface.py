"""What a model declares: its inputs, outputs and imports."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.checks.findings import Severity
from netglass.checks.registry import Problem, rule
from netglass.checks.scope import Scope
from netglass.model.graph import ValueInfo, canonical_domain
from netglass.model.types import TensorType, Type
from netglass.text import quoted


@rule("no-outputs", Severity.ERROR)
def no_outputs(scope: Scope) -> Iterator[Problem]:
    """A graph or function has no outputs, so it computes nothing."""
    if not scope.body.outputs:
        yield Problem(scope.path, "the graph has no outputs", "mark its results as outputs")


@rule("no-inputs", Severity.WARNING)
def no_inputs(scope: Scope) -> Iterator[Problem]:
    """The main graph has no inputs, so a caller can't feed it anything."""
    if (graph := scope.main_graph) and not graph.inputs:
        fix = "declare its inputs; an exporter may have folded them into constants"
        yield Problem(scope.path, "the graph has no inputs", fix)


@rule("untyped-input", Severity.ERROR)
def untyped_input(scope: Scope) -> Iterator[Problem]:
    """An input of the main graph has no type, so no runtime can accept data for it."""
    yield from _untyped("input", scope.main_graph.inputs if scope.main_graph else [])


@rule("untyped-output", Severity.WARNING)
def untyped_output(scope: Scope) -> Iterator[Problem]:
    """An output of the main graph has no type. onnxruntime infers one; other tools refuse."""
    yield from _untyped("output", scope.main_graph.outputs if scope.main_graph else [])


def _untyped(side: str, values: list[ValueInfo]) -> Iterator[Problem]:
    for position, value in enumerate(values):
        declared = value.type or Type()
        if type(declared) is Type or (isinstance(declared, TensorType) and not declared.dtype):
            message = f"{side} {quoted(value.name)} has no type"
            yield Problem(f"graph.{side}[{position}]", message, "give its element type and shape")


@rule("unknown-rank", Severity.WARNING)
def unknown_rank(scope: Scope) -> Iterator[Problem]:
    """An input or output of the main graph has no shape, which the specification requires."""
    if graph := scope.main_graph:
        for side, values in (("input", graph.inputs), ("output", graph.outputs)):
            for position, value in enumerate(values):
                if isinstance(value.type, TensorType) and value.type.shape is None:
                    fix = "give its rank at least: sizes may be symbols, or unknown"
                    message = f"{side} {quoted(value.name)} has no shape"
                    yield Problem(f"graph.{side}[{position}]", message, fix)


@rule("missing-import", Severity.ERROR)
def missing_import(scope: Scope) -> Iterator[Problem]:
    """A node's domain is not imported, so nothing says which version of it is meant."""
    first_use: dict[str, int] = {}
    for position, node in enumerate(scope.body.nodes):
        first_use.setdefault(canonical_domain(node.domain), position)
    for domain, position in first_use.items():
        if domain not in scope.opsets:
            message = f"the domain {quoted(domain or 'ai.onnx')} is used but not imported"
            yield Problem(scope.node_place(position), message, "add it to the opset imports")
