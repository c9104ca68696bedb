"""Stale declarations: a number for a size that varies, which onnxruntime believes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from netglass.analysis.analysis import Analysis
from netglass.checks.claims import Claim, doubtful_claims
from netglass.checks.findings import Severity
from netglass.checks.locations import at_node, node_label
from netglass.checks.registry import Problem, model_rule
from netglass.checks.subject import Subject, When
from netglass.graph.liveness import upstream
from netglass.graph.scope import Scope
from netglass.model.dtypes import DType
from netglass.model.graph import Graph, ValueInfo
from netglass.model.model import Model
from netglass.model.tensor import Tensor
from netglass.model.types import TensorType, known_dim
from netglass.operators.sizes import Expr
from netglass.text import quoted
from netglass.wire.scalars import INT64, Run


@model_rule("stale-shape", Severity.ERROR, When.RUNTIME, is_symptom=True)
def stale_shape(subject: Subject) -> Iterator[Problem]:
    """An inner value is declared with a number for a size that varies, and a node fails on that.

    onnxruntime builds on the declaration when it loads the model, and folds it into Shape nodes.
    """
    graph, analysis = subject.model.graph, subject.analysis
    if graph is None or not graph.value_info or subject.why_not_inferred:
        return
    general = analysis.without_sizes
    scope = subject.tree.main
    claims = subject.claims(scope) if general is analysis else doubtful_claims(general.main)
    if not (stale := _stale_declarations(general, claims)):
        return
    believed = Analysis(_with_given(subject, graph, stale))
    folded = _with_given(subject, graph, _folded_shapes(believed))
    # A Reshape is not held to its element count until it runs.
    faults = {at: why for at, why in _faults(believed).items() if graph.nodes[at].op != "Reshape"}
    faults |= _faults(Analysis(folded, analysis.dims, analysis.shapes))
    for position in sorted(faults.keys() - _faults(analysis).keys())[:1]:
        name = _nearest(scope, position, stale)
        maker = scope.producer[name]
        yield Problem(
            at_node(scope, maker, output=scope.nodes[maker].outputs.index(name), value=name),
            f"{quoted(name)} is declared as {stale[name].type} though it is "
            f"{general.main.fact(name)}, so {node_label(scope, position)} fails: "
            f"{faults[position]}",
            "correct the declaration, or remove it",
            fixable=True,
        )


def _stale_declarations(analysis: Analysis, claims: list[Claim]) -> dict[str, ValueInfo]:
    stale, scope = {}, analysis.tree.main
    for _, _, value, fact in (claim for claim in claims if claim.field == "value_info"):
        declared = value.type
        if value.name not in scope.producer or not isinstance(declared, TensorType):
            continue
        pairs = zip(fact.shape or (), map(known_dim, declared.shape or ()), strict=False)
        symbols = analysis.engine.symbols.keys()
        if not fact.contradicts(declared.shape) and any(
            isinstance(dim, int) and isinstance(size, Expr) and size.symbols <= symbols
            for size, dim in pairs
        ):
            stale[value.name] = value
    return stale


def _folded_shapes(believed: Analysis) -> dict[str, Tensor]:
    """The results of the Shape and Size nodes that are constant if the declarations are true."""
    folded = {}
    for node in believed.tree.main.nodes:
        for name in node.outputs[:1] if node.op in ("Shape", "Size") else ():
            fact = believed.main.fact(name)
            if fact.values and all(isinstance(size, int) for size in fact.values):
                shape = (len(fact.values),) if node.op == "Shape" else ()
                data = {"int64_data": Run.of(INT64, fact.values)}
                folded[name] = Tensor(name, DType.INT64, shape, None, data)
    return folded


def _with_given(subject: Subject, graph: Graph, given: Mapping[str, ValueInfo | Tensor]) -> Model:
    """The model with some values as inputs or weights, and no longer made by their nodes."""
    nodes = [
        replace(node, outputs=["" if name in given else name for name in node.outputs])
        for node in graph.nodes
    ]
    inputs = graph.inputs + [each for each in given.values() if isinstance(each, ValueInfo)]
    weights = graph.initializers + [each for each in given.values() if isinstance(each, Tensor)]
    cut = replace(graph, nodes=nodes, inputs=inputs, initializers=weights)
    return replace(subject.model, graph=cut)


def _faults(analysis: Analysis) -> dict[int, str]:
    objections = analysis.main.objections.items()
    return {at: str(each) for at, each in objections if each.is_fatal}


def _nearest(scope: Scope, position: int, stale: Mapping[str, ValueInfo]) -> str:
    """The last stale value on the way to a node."""
    before = upstream(scope, scope.predecessors(position))
    return max(stale, key=lambda name: (scope.producer[name] in before, scope.producer[name]))
