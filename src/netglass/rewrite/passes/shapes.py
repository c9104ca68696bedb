"""Replacing arithmetic on sizes by what inference knows of its results."""

from __future__ import annotations

from collections.abc import Hashable

from netglass.model.dtypes import DType
from netglass.model.tensor import Tensor
from netglass.operators.facts import Fact
from netglass.rewrite.graph_editor import GraphEditor
from netglass.rewrite.runner import graph_pass

_DTYPES = (DType.INT64, DType.INT32, DType.BOOL)
_LONGEST = 16


@graph_pass("fold-shapes")
def fold_shapes(graph: GraphEditor) -> None:
    """Make known sizes constants, and compute sizes that are equal only once."""
    first: dict[Hashable, str] = {}
    for node in () if has_failing_node(graph) else graph.nodes():
        if len(node.outputs) != 1 or node.op_type in ("Constant", "Identity"):
            continue
        fact = graph.fact(name := node.outputs[0])
        if not _is_known_exactly(fact) or not graph.is_op(node, node.op_type):
            continue
        if all(isinstance(each, int) for each in fact.values or ()):
            graph.replace(node, _tensor_of(fact))
        elif graph.scope.defines(earlier := first.get(fact, "")):
            graph.replace(node, earlier)
        else:
            first[fact] = name


def has_failing_node(graph: GraphEditor) -> bool:
    """Whether it is a subgraph that fails if it is ever run.

    The model may work all the same. With constants for sizes, a runtime would not even load it.
    """
    if graph.scope.holder is None:
        return False
    frame = graph.editor.frame(graph.scope)
    for name in graph.scope.producer:
        frame.fact(name)
    failing = (at for at, objection in frame.objections.items() if objection.is_fatal)
    return any(graph.scope.nodes[position] in graph for position in failing)


def _is_known_exactly(fact: Fact) -> bool:
    """Whether it is a few whole numbers, each a constant or a formula over the inputs' sizes."""
    values = fact.values
    return (
        values is not None
        and fact.dtype in _DTYPES
        and len(values) <= _LONGEST
        and None not in values
    )


def _tensor_of(fact: Fact) -> Tensor:
    tensor = Tensor.from_numpy(list(fact.values or ()), dtype=fact.dtype)
    tensor.shape = tuple(size for size in fact.shape or () if isinstance(size, int))
    return tensor
