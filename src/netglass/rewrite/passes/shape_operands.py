"""Writing a computed shape as a constant that means the same at every size."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import TypeAlias

from netglass.model.graph import Node
from netglass.model.tensor import Tensor
from netglass.operators.facts import Shape
from netglass.operators.sizes import Size, at_most, lowest
from netglass.rewrite.graph_editor import GraphEditor
from netglass.rewrite.passes.shapes import has_failing_node
from netglass.rewrite.passes.slices import TO_THE_END
from netglass.rewrite.runner import graph_pass

_Operands: TypeAlias = Iterator[tuple[int, Sequence[int]]]
"""Inputs of a node by their slots, each with the numbers that can stand for it."""


@graph_pass("fix-shape-operands", since=5)
def fix_shape_operands(graph: GraphEditor) -> None:
    """Give Reshape, Expand and Slice constants in place of sizes that are computed."""
    constants: dict[Hashable, str] = {}
    for node in () if has_failing_node(graph) else graph.nodes(*_OPERANDS):
        if all(map(graph.constant, filter(None, node.inputs[1:3]))):
            continue
        shape = graph.fact(node.inputs[0]).shape
        for slot, numbers in () if shape is None else _OPERANDS[node.op_type](graph, node, shape):
            key = (dtype := graph.fact(node.inputs[slot]).dtype), *numbers
            if key not in constants or not graph.scope.defines(constants[key]):
                largest = 2 ** (dtype.bits - 1) - 1
                tensor = Tensor.from_numpy([min(each, largest) for each in numbers], dtype=dtype)
                constants[key] = graph.add_constant(tensor, "sizes")
            graph.set_input(node, slot, constants[key])


def constant_target(before: Shape, wanted: Sequence[Size]) -> list[int] | None:
    """A Reshape's target for a shape, with 0 for a size that stays, and -1 for one that is left.

    No runtime can work out a -1 beside a size of 0. So one is added only where no other size can
    be 0, and a model that runs on an empty tensor still does.
    """
    target, kept = [], []
    for axis, size in enumerate(wanted):
        stays = axis < len(before) and before[axis] == size
        if size == 0 and not stays:
            return None
        if isinstance(size, int) or stays:
            target.append(size if isinstance(size, int) else 0)
            kept += [] if size == -1 else [before[axis] if stays else size]
        else:
            target.append(-1)
    is_safe = -1 not in target or all(lowest(size) > 0 for size in kept)
    is_safe = is_safe or (-1 in wanted and 0 not in kept)  # Then it fails no more than it did.
    return target if target.count(-1) < 2 and is_safe else None


def _reshape(graph: GraphEditor, node: Node, shape: Shape) -> _Operands:
    wanted = graph.fact(node.inputs[1]).values
    if wanted is None or None in wanted:
        return
    if not node.get("allowzero"):
        wanted = tuple(
            shape[at] if n == 0 and at < len(shape) else n for at, n in enumerate(wanted)
        )
    target = constant_target(shape, wanted)
    if -1 in wanted and (target is None or node.get("allowzero")):
        # What the -1 stands for may be a number. With `allowzero` it works even beside a 0.
        result = graph.fact(node.outputs[0]).shape
        target = None if result is None else constant_target(shape, result)
    if target is not None:
        if node.get("allowzero"):
            graph.set_attributes(node, [])
        yield 1, target


def _expand(graph: GraphEditor, node: Node, shape: Shape) -> _Operands:
    """A 1 stands for the size that the input has."""
    wanted = graph.fact(node.inputs[1]).values
    if wanted is not None:
        own = (*(1,) * len(wanted), *shape)[len(shape) :]
        target = [1 if size == has else size for size, has in zip(wanted, own, strict=True)]
        if all(isinstance(size, int) for size in target):
            yield 1, target


def _slice(graph: GraphEditor, node: Node, shape: Shape) -> _Operands:
    """A bound may lie past the end, or a fixed way before it."""
    for slot in (1, 2):
        bounds = graph.fact(node.inputs[slot]).values
        if bounds is None or None in bounds or graph.constant(node.inputs[slot]):
            continue
        axes = graph.integers(node, "axes", absent=tuple(range(len(bounds))))
        steps = graph.integers(node, "steps", absent=(1,))
        if axes is None or not steps or min(steps) < 1 or len(axes) != len(bounds):
            continue
        if all(-len(shape) <= axis < len(shape) for axis in axes):
            fixed = [_bound(each, shape[axis]) for each, axis in zip(bounds, axes, strict=True)]
            numbers = [each for each in fixed if each is not None]
            if len(numbers) == len(bounds):
                yield slot, numbers


def _bound(bound: Size, size: Size) -> int | None:
    if isinstance(bound, int):
        return bound
    if lowest(bound) < 0:  # Then it counts from the end at some sizes and not at others.
        return None
    if at_most(size, bound):
        return TO_THE_END
    return offset if isinstance(offset := bound - size, int) else None


_OPERANDS = {"Reshape": _reshape, "Expand": _expand, "Slice": _slice}
