"""The RAM that ESP-DL plans for a model's activations, by the rules of its greedy allocator."""

from __future__ import annotations

from bisect import insort
from collections.abc import Callable
from dataclasses import dataclass

from netglass.espdl.operators import OPERATORS
from netglass.graph.scope import Scope

_ALIGNMENT = 16


@dataclass
class _Buffer:
    size: int
    born: int
    freed: float
    """The step at which its place is free again."""
    is_viewed: bool = False


def arena_bytes(scope: Scope, bytes_of: Callable[[str], int]) -> int:
    """An estimate: the runtime's order of nodes is not published, so the file's stands in."""
    placed: list[tuple[int, int, float]] = []
    arena = 0
    for buffer in _buffers(scope, bytes_of):
        placed = [each for each in placed if each[2] > buffer.born]
        starts, stops = [each[0] for each in placed], [0, *(each[1] for each in placed)]
        gaps = [(start - stop, stop) for stop, start in zip(stops, [*starts, arena], strict=True)]
        _, offset = min((gap for gap in gaps if gap[0] >= buffer.size), default=gaps[-1])
        insort(placed, (offset, offset + buffer.size, buffer.freed))
        arena = max(arena, offset + buffer.size)
    return arena


def _buffers(scope: Scope, bytes_of: Callable[[str], int]) -> list[_Buffer]:
    """In order of birth. An operator that works in place has none of its own."""
    outputs = scope.output_set

    def new(name: str, step: int) -> _Buffer:
        consumers = None if name in outputs else scope.consumers.get(name)
        size = -(-bytes_of(name) // _ALIGNMENT) * _ALIGNMENT
        return _Buffer(size, step, consumers[-1] + 1 if consumers else float("inf"))

    holding = {name: new(name, 0) for name in scope.inputs if name not in scope.initializers}
    for step, node in enumerate(scope.nodes):
        made = {name: new(name, step) for name in node.outputs if name}
        operator = OPERATORS.get(node.op_type)
        if operator and (operator.overwrites or operator.is_view) and len(made) == 1:
            [(name, own)] = made.items()
            inputs = (
                holding[each] for each in node.inputs if each in holding and each not in outputs
            )
            old = next((each for each in inputs if each.size >= own.size), None)
            if old and (operator.is_view or (old.freed <= step + 1 and not old.is_viewed)):
                old.freed = max(old.freed, own.freed)
                old.is_viewed |= operator.is_view
                made[name] = old
        holding |= made
    return list({id(buffer): buffer for buffer in holding.values()}.values())
