"""Folding nodes whose inputs are all constant, where that does not make the file larger."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from netglass.graph.constants import is_constant
from netglass.model.dtypes import DType
from netglass.model.graph import Node
from netglass.model.tensor import Tensor
from netglass.operators.catalog import has_trait
from netglass.operators.entry import Trait
from netglass.operators.facts import TENSOR
from netglass.rewrite.evaluation import evaluate
from netglass.rewrite.graph_editor import GraphEditor
from netglass.rewrite.passes.shapes import has_failing_node
from netglass.rewrite.runner import graph_pass

_KEPT = ("QuantizeLinear", "DequantizeLinear", "DynamicQuantizeLinear")
"""Runtimes find a quantised layer by these."""
_RUNTIMES_DIFFER = (
    "Attention",
    "AveragePool",
    "DFT",
    "STFT",
    "LogSoftmax",
    "SoftmaxCrossEntropyLoss",
)
"""onnxruntime strays from the specification in some uses of these, and folding would keep that."""
_SELECTING = ("NonZero", "Compress", "Unique", "NonMaxSuppression")
"""The size of their results depends on the data, but stays near that of their inputs."""
_SMALL_BYTES = 128
"""About what a node takes in the file, and the most that a shape does."""
_MOST_INNER_BYTES = 1 << 28
"""Of a value that is computed on the way, beyond the size of the weights that it comes from."""


@graph_pass("fold-constants")
def fold_constants(graph: GraphEditor) -> None:
    """Compute what depends only on constants, unless the file would grow."""
    if has_failing_node(graph):
        return
    groups: list[list[Node]] = []
    for group in _connected(graph, list(_foldable(graph))):
        if _pays(graph, group):
            groups.append(group)
        else:
            ready = (node for node in group if all(map(graph.constant, filter(None, node.inputs))))
            groups += ([node] for node in ready if _pays(graph, [node]))
    for group, results in evaluate(graph, groups):
        if _size(results.values()) > _allowance(graph, group):
            graph.editor.unfoldable.update((id(node), node) for node in group)
            continue
        for node in reversed(group):
            if node in graph:
                graph.replace(node, *(results.get(name) for name in node.outputs))


def _foldable(graph: GraphEditor) -> Iterator[Node]:
    """The nodes that depend on constants alone, in order."""
    made: set[str] = set()
    for node in graph.nodes():
        for name in node.inputs:
            if name and name not in made and not graph.constant(name):
                break
        else:
            if _may_fold(graph, node):
                made.update(node.outputs)
                yield node


def _may_fold(graph: GraphEditor, node: Node) -> bool:
    if is_constant(node) or has_trait(node, Trait.RANDOM) or id(node) in graph.editor.unfoldable:
        return False
    if node.op_type in _KEPT or node.op_type in _RUNTIMES_DIFFER:
        return False
    return graph.is_op(node, node.op_type) and not graph.subgraphs(node)


def _connected(graph: GraphEditor, nodes: list[Node]) -> list[list[Node]]:
    """Groups of nodes that feed each other, or share a large weight. Each is in order."""
    leaders = list(range(len(nodes)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = index = leaders[leaders[index]]
        return index

    touched: dict[str, int] = {}
    for index, node in enumerate(nodes):
        for name in filter(None, (*node.inputs, *node.outputs)):
            if (tensor := graph.constant(name)) is None or tensor.nbytes > _SMALL_BYTES:
                leaders[leader(touched.setdefault(name, index))] = leader(index)
    groups: dict[int, list[Node]] = {}
    for index, node in enumerate(nodes):
        groups.setdefault(leader(index), []).append(node)
    return list(groups.values())


def _pays(graph: GraphEditor, group: list[Node]) -> bool:
    """As far as inference can tell. A size that depends on data is judged once it is computed."""
    allowance, needed = _allowance(graph, group), set(graph.leaving(group))
    total = 0
    for name in (name for node in group for name in node.outputs if name):
        fact = graph.fact(name)
        if name in needed and (
            fact.kind != TENSOR or fact.dtype in (DType.UNDEFINED, DType.STRING)
        ):
            return False
        if not isinstance(count := fact.size, int):
            is_bounded = not group[1:] and group[0].op_type in _SELECTING
            if fact.kind == TENSOR and not is_bounded:
                return False
        elif (size := count * fact.dtype.bits // 8) > allowance + _MOST_INNER_BYTES:
            return False
        elif name in needed:
            total += size
    return total <= allowance


def _allowance(graph: GraphEditor, group: list[Node]) -> int:
    """The bytes that leave the file with these nodes."""
    inside = set(map(graph.position, group))
    freed = [
        tensor
        for name in {name for node in group for name in node.inputs}
        if graph.scope.defines(name) and not graph.is_output(name)
        if (tensor := graph.constant(name)) and inside.issuperset(graph.scope.consumers[name])
    ]
    texts = (text for node in group for text in (node.op_type, node.name, *node.inputs))
    return _size(freed) + sum(len(text) + 2 for text in texts)


def _size(tensors: Iterable[Tensor]) -> int:
    return sum(tensor.nbytes for tensor in tensors)
