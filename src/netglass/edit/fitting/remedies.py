"""The ways to write a node otherwise, in the order in which they are tried."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple, TypeAlias

from netglass.edit.fitting.dequantizing import dequantized, pairs_in_floats
from netglass.edit.fitting.narrowing import narrowed
from netglass.model.dtypes import DType
from netglass.model.graph import Node
from netglass.operators.catalog import has_trait
from netglass.operators.entry import Trait
from netglass.operators.opsets.casting import KernelTest
from netglass.operators.opsets.operand import NotConvertibleError
from netglass.operators.opsets.site import APPROXIMATIONS, EXPANSIONS, RESTATEMENTS, Expansion
from netglass.operators.schemas import Schema
from netglass.rewrite.evaluation import evaluate
from netglass.rewrite.graph_editor import GraphEditor
from netglass.rewrite.opsets import rewrite_node
from netglass.targets.onnxruntime import release_of
from netglass.targets.target import Target

_MOST_FOLDED_ELEMENTS = 1 << 20

_Writer: TypeAlias = Callable[[GraphEditor, Node, Target], list[Node]]


class Remedy(NamedTuple):
    done: str
    """What was done, with a gap for the nodes."""
    write: _Writer
    """Replaces a node and gives the new ones, or raises NotConvertibleError."""
    loss: str = ""
    """What it does to a node, if that loses accuracy or range."""
    min_snr_db: float = 30
    """What verifying then asks of the outputs."""


def _kernels(target: Target) -> KernelTest:
    """The result is verified on a CPU, so even another target's must run there."""
    return release_of(target.runtime_version).runs


def _folded(graph: GraphEditor, node: Node, target: Target) -> list[Node]:
    is_constant = all(map(graph.constant, filter(None, node.inputs))) and not graph.subgraphs(node)
    if not is_constant or has_trait(node, Trait.RANDOM):
        raise NotConvertibleError
    sizes = [graph.fact(name).size for name in node.outputs if name]
    if all(isinstance(size, int) and size <= _MOST_FOLDED_ELEMENTS for size in sizes):
        for _, results in evaluate(graph, [[node]]):
            graph.replace(node, *map(results.get, node.outputs))
            return []
    raise NotConvertibleError


def _by_recipe(
    recipes: Mapping[str, Expansion], graph: GraphEditor, node: Node, target: Target
) -> list[Node]:
    if node.op not in recipes:
        raise NotConvertibleError
    return rewrite_node(graph, node, recipes[node.op], _kernels(target))


def _widened(dtype: DType | None, graph: GraphEditor, node: Node, target: Target) -> list[Node]:
    """To `dtype`. Without one, to the cheapest that a release is known to take."""
    own = {graph.fact(name).dtype for name in node.inputs}
    if node.key[0] or dtype in own or target.is_release != (dtype is None):
        raise NotConvertibleError

    def has_kernel(schema: Schema, opset: int, types: Mapping[str, str]) -> bool:
        is_changed = dtype is None or schema.name != node.op_type or str(dtype) in types.values()
        return is_changed and _kernels(target)(schema, opset, types)

    return rewrite_node(graph, node, None, has_kernel)


def _with_kernels(write: Callable[[GraphEditor, Node, KernelTest], list[Node]]) -> _Writer:
    return lambda graph, node, target: write(graph, node, _kernels(target))


def _narrowing(wide: DType) -> _Writer:
    return _with_kernels(partial(narrowed, wide))


EXPANDING = Remedy("rewrote {} with other operators", partial(_by_recipe, EXPANSIONS))
NARROWING = (
    Remedy("computed {} in float32", _narrowing(DType.FLOAT64), "compute it in float32"),
    Remedy("computed {} in int32", _narrowing(DType.INT64), "compute it in int32"),
)
EXACT = (
    Remedy("folded {}", _folded),
    Remedy("spelled out the settings of {}", partial(_by_recipe, RESTATEMENTS)),
    Remedy("rounded in floats in place of {}", _with_kernels(pairs_in_floats)),
    EXPANDING,
    *(
        Remedy("gave {} a wider type", partial(_widened, dtype))
        for dtype in (None, DType.INT32, DType.FLOAT32)
    ),
)
LOSSY = (
    # A quantised model may be this far from its own floats, which are no worse for that.
    Remedy("dequantised {}", _with_kernels(dequantized), "dequantise it", min_snr_db=10),
    *NARROWING,
    Remedy("approximated {}", partial(_by_recipe, APPROXIMATIONS), "approximate it"),
)
