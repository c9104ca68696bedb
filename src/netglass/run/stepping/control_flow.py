"""If, Loop and Scan, in terms of the runs of their subgraphs.

Each is a generator. It yields a subgraph's label and inputs, is sent that run's outputs, and
returns the node's own. It returns None where only onnxruntime's own kernel can tell them.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Generator
from typing import Any, TypeAlias

import numpy as np

from netglass.model.graph import Node

Runs: TypeAlias = Generator[tuple[str, list[Any]], list[Any], list[Any] | None]

FIRST_OPSET_OF_PLAIN_SCAN = 9
"""Before, a Scan had a batch axis and lengths."""


def _if(node: Node, inputs: list[Any]) -> Runs:
    return (yield "then_branch" if inputs[0].item() else "else_branch", [])


def _loop(node: Node, inputs: list[Any]) -> Runs:
    limit, condition, *state = inputs if len(inputs) > 1 else [*inputs, None]
    counter_shape = () if limit is None else limit.shape
    going = np.array(True) if condition is None else condition
    rows: list[list[Any]] = []
    for index in itertools.count() if limit is None else range(limit.item()):
        if not going.item():
            break
        going, *results = yield "body", [np.full(counter_shape, index, np.int64), going, *state]
        state = results[: len(state)]
        rows.append(results[len(state) :])
    return [*state, *map(np.stack, zip(*rows, strict=True))] if rows else None


def _scan(node: Node, inputs: list[Any]) -> Runs:
    carried = len(inputs) - node.get("num_scan_inputs")
    state = inputs[:carried]
    scanned = [
        np.moveaxis(value, axis, 0)[::step]
        for value, (axis, step) in zip(inputs[carried:], _axes(node, "input"), strict=False)
    ]
    rows: list[list[Any]] = []
    for items in zip(*scanned, strict=False):
        results = yield "body", [*state, *(np.array(item, order="C") for item in items)]
        state = results[:carried]
        rows.append(results[carried:])
    columns = zip(zip(*rows, strict=True), _axes(node, "output"), strict=False)
    stacked = [np.stack(column[::step], axis) for column, (axis, step) in columns]
    return [*state, *stacked] if rows else None


def _axes(node: Node, side: str) -> zip[tuple[int, int]]:
    """The axis and the step, 1 or -1, of each scanned input or output."""
    axes, directions = (
        itertools.chain(node.get(f"scan_{side}_{name}", ()), itertools.repeat(0))
        for name in ("axes", "directions")
    )
    return zip(axes, (-1 if each else 1 for each in directions), strict=False)


CONTROL_FLOW: dict[str, Callable[[Node, list[Any]], Runs]] = {
    "If": _if,
    "Loop": _loop,
    "Scan": _scan,
}
