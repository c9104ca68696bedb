"""Lowering a whole model: its inputs, each node with its rounding, and its outputs."""

from __future__ import annotations

from typing import Any, NamedTuple

from netglass.analysis.infer.inference import infer
from netglass.build.values import Value
from netglass.errors import NetglassError, UsageError
from netglass.espdl.lowering import linear, operators, recurrent, tables  # noqa: F401
from netglass.espdl.lowering.context import LOWERERS, QUANTIZED, ModelLowering, NodeLowering
from netglass.graph.order import run_order
from netglass.model.dtypes import DType
from netglass.model.graph import Graph, Node
from netglass.model.model import Model
from netglass.targets.espressif import Chip
from netglass.text import quoted


class Lowered(NamedTuple):
    model: Model
    states: list[str]
    """The inputs that were added for streaming caches."""
    notes: list[str]
    """Where the result may differ from the simulator's."""


def lower_for(model: Model, chip: Chip, *, expose_tests: bool = False) -> Lowered:
    """With `expose_tests`, inner values that have a test vector become outputs too."""
    graph = model.graph or Graph()
    inference = infer(model)
    context = ModelLowering(graph, inference, chip)
    g, order = context.g, run_order(inference.analysis.tree.main)
    tested = [tensor.name for tensor in graph.test_outputs] if expose_tests else []
    outputs = dict.fromkeys([*(value.name for value in graph.outputs), *tested])
    for value in graph.required_inputs:
        given = g.input(value.name, value.type)
        if context.dtype(value.name) in QUANTIZED:
            given = g.op.Mul(g.op.Cast(given, to="float32"), 2.0 ** context.exponent(value.name))
        context.real[value.name] = given
    for position in order.positions[: len(graph.nodes) - len(order.stuck)]:
        _lower_node(context, graph.nodes[position], position, outputs)
    for name in outputs:
        if name not in context.real:
            raise UsageError(f"can't lower the model: nothing makes its output {quoted(name)}")
        g.output(name, context.dtype(name), getattr(context.inference[name], "shape", None))
    for name, (following, dtype, shape) in context.states.items():
        g.output(following, dtype, shape, name=f"{name}.next")
    g.doc_string, g.metadata = model.doc_string, model.metadata | {"espdl.target": chip.name}
    for name in (*(value.name for value in graph.required_inputs), *outputs):
        if context.dtype(name) in QUANTIZED:
            g.metadata[f"espdl.exponent.{name}"] = str(context.exponent(name))
    return Lowered(g.build(), list(context.states), context.notes)


def _lower_node(
    context: ModelLowering, node: Node, position: int, outputs: dict[str, None]
) -> None:
    label = f"{node.op_type} node {quoted(node.name) if node.name else position}"
    if node.op_type not in LOWERERS:
        raise UsageError(
            f"can't lower the {label}: ESP-DL's runtime has no such operator",
            help="the chip would not load it either; replace it before quantising",
        )
    step = NodeLowering(context, node)
    try:
        with context.g.scope(node.name or f"{node.op_type}_{position}"):
            results = tables.look_up(step) or LOWERERS[node.op_type](step)
            results = results if isinstance(results, tuple) else (results,)
            for name, value in zip(node.outputs, results, strict=False):
                if name:
                    context.real[name] = _stored(context, name, value, name in outputs)
    except (NetglassError, ValueError, TypeError, LookupError, ArithmeticError) as error:
        # numpy raises these too, on weights and attributes that make no sense for the operator.
        reason = getattr(error, "detail", "") or getattr(error, "message", str(error))
        advice = "the file may be damaged, or from an exporter before December 2024"
        raise UsageError(f"can't lower the {label}", detail=reason, help=advice) from error


def _stored(context: ModelLowering, name: str, value: Value, is_output: bool) -> Any:
    """Round a result as the chip stores it. It keeps its name; an output is in integers."""
    op, dtype = context.g.op, context.dtype(name)
    if dtype not in QUANTIZED:
        if dtype is DType.FLOAT32 and value.dtype is not dtype:
            return op.Cast(value, to=dtype, outputs=name)
        return op.Identity(value, outputs=name)
    exponent = context.exponent(name)
    steps = context.integers(context.g, value, exponent, dtype.bits)
    if steps.dtype is not DType.FLOAT32:
        steps = op.Cast(steps, to="float32")
    if is_output:
        op.Cast(steps, to=dtype, outputs=name)
    return op.Mul(steps, 2.0**exponent, outputs=None if is_output else name)
