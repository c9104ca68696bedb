"""GRU and LSTM, which round their gates and their state at every step."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from netglass.errors import UsageError
from netglass.espdl.lowering.context import QUANTIZED, NodeLowering, lowers

_GATE_BITS = 16


@lowers("GRU LSTM")
def recurrent(step: NodeLowering) -> Any:
    direction = step.text("direction", "forward")
    if step.node.get("layout") or direction == "reverse":
        raise UsageError("only forward or bidirectional layers with time first are supported")
    if step.has(4) or step.has(7):
        step.note("its sequence lengths and peepholes are ignored, as the simulator does")
    passes = [_Direction(step, index).run() for index in range(1 + (direction == "bidirectional"))]
    op = step.op
    return tuple(
        op.Concat(*(op.Unsqueeze(each, [axis]) for each in results), axis=axis)
        for axis, results in zip((1, 0, 0), zip(*passes, strict=True), strict=False)
    )


class _Direction:
    """One direction, as a Scan over time."""

    def __init__(self, step: NodeLowering, direction: int) -> None:
        self.step = step
        self.direction = direction
        self.body = step.g.subgraph(f"step_{direction}")
        self.op = self.body.op
        self.weights, self.recurrence = (self._constant(position).T for position in (1, 2))
        self.hidden, width = self.recurrence.shape
        biases: Any = self._constant(3) if step.has(3) else np.zeros(2 * width, np.float32)
        self.input_bias, self.hidden_bias = biases.reshape(2, -1, self.hidden)

    def run(self) -> tuple[Any, ...]:
        """The output at every step, then the last state."""
        step, body, is_lstm = self.step, self.body, self.step.node.op_type == "LSTM"
        shape = [step.shape(0)[1], self.hidden]
        initial = [
            step.op.Gather(step.real(position), self.direction)
            if step.has(position)
            else step.op.ConstantOfShape(shape)
            for position in range(5, 6 + is_lstm)
        ]
        prefix = f"{step.node.outputs[0]}.{step.node.name}.{self.direction}"
        states = [body.input(f"{prefix}.state{i}", "float32", shape) for i in range(len(initial))]
        frame = body.input(f"{prefix}.frame", "float32", step.shape(0)[1:])
        cell: Callable[..., list[Any]] = self._lstm if is_lstm else self._gru
        states = cell(
            self._gates(frame, self.weights), self._gates(states[0], self.recurrence), states[-1]
        )
        for value in (*states, states[0]):
            body.output(value, "float32", shape)
        backwards = {f"scan_{side}_directions": [self.direction] for side in ("input", "output")}
        *last, sequence = step.op.Scan(
            *initial, step.real(0), body=body, num_scan_inputs=1, **backwards
        )
        return sequence, *last

    def _gru(self, given: Any, kept: Any, state: Any) -> list[Any]:
        op, biases = self.op, self.input_bias + self.hidden_bias
        update, reset = (op.Sigmoid(op.Add(op.Add(given[i], kept[i]), biases[i])) for i in (0, 1))
        remembered = op.Mul(reset, op.Add(kept[2], self.hidden_bias[2]))
        candidate = op.Tanh(self._gate(op.Add(op.Add(given[2], self.input_bias[2]), remembered)))
        return [self._state(op.Add(op.Mul(op.Sub(1, update), candidate), op.Mul(update, state)))]

    def _lstm(self, given: Any, kept: Any, cell: Any) -> list[Any]:
        op, biases = self.op, self.input_bias + self.hidden_bias
        sums = [op.Add(op.Add(given[i], biases[i]), kept[i]) for i in range(4)]
        write, show, keep = map(op.Sigmoid, sums[:3])
        cell = self._gate(op.Add(op.Mul(keep, cell), op.Mul(write, op.Tanh(sums[3]))))
        return [self._state(op.Mul(show, op.Tanh(cell))), cell]

    def _constant(self, position: int) -> Any:
        return self.step.constant(position)[self.direction].astype(np.float32)

    def _gates(self, value: Any, weights: Any) -> Any:
        op, count = self.op, len(self.input_bias)
        product = self._gate(op.MatMul(op.Cast(value, to="float64"), weights.astype(np.float64)))
        return op.Split(op.Cast(product, to="float32"), axis=1, num_outputs=count)

    def _gate(self, value: Any) -> Any:
        if self.step.dtype(0) not in QUANTIZED:
            return value
        exponent = self.step.node.get("gate_exponent")
        return self.step.context.requantized(self.body, value, exponent, _GATE_BITS)

    def _state(self, value: Any) -> Any:
        context, name = self.step.context, next(filter(None, self.step.node.outputs))
        if context.dtype(name) not in QUANTIZED:
            return value
        return context.requantized(
            self.body, value, context.exponent(name), context.dtype(name).bits
        )
