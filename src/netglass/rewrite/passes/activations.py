"""Fusing activations that exporters spell out."""

from __future__ import annotations

import math
from collections.abc import Iterator

from netglass.model.dtypes import DType
from netglass.rewrite.matching import Match
from netglass.rewrite.passes.phases import feeding_a_phase
from netglass.rewrite.patterns import Replacement, rewrite
from netglass.rewrite.terms import Term, Terms

FUSED_DTYPES = (DType.FLOAT32, DType.FLOAT16)
"""Those for which runtimes have the fused operators."""


def is_fusable(match: Match) -> bool:
    graph, root = match.graph, match.root
    has_kernel = graph.fact(root.outputs[0]).dtype in FUSED_DTYPES
    return has_kernel and graph.position(root) not in feeding_a_phase(graph)


def _products(a: Term, b: Term, number: float) -> Iterator[Term]:
    yield from (a * b * number, a * number * b, a * (b * number))
    yield from (a * b / (1 / number), a / (1 / number) * b, a * (b / (1 / number)))


@rewrite("fuse-gelu", since=20)
def fuse_gelu(op: Terms, x: Term) -> Iterator[Replacement]:
    """x/2 * (1 + erf(x/√2)) is Gelu from opset 20, and so is its approximation by tanh."""
    for scaled in (x / math.sqrt(2), x * math.sqrt(0.5)):
        for pattern in _products(x, op.Erf(scaled) + 1, 0.5):
            yield Replacement(pattern, by=op.Gelu(x), when=is_fusable)
    for cube in (x**3, x * x * x):
        inner = op.Tanh((x + cube * 0.044715) * math.sqrt(2 / math.pi))
        for pattern in _products(x, inner + 1, 0.5):
            yield Replacement(pattern, by=op.Gelu(x, approximate="tanh"), when=is_fusable)


@rewrite("fuse-hard-swish", since=14)
def fuse_hard_swish(op: Terms, x: Term) -> Iterator[Replacement]:
    """x * HardSigmoid(x), or x * Clip(x + 3, 0, 6) / 6, is HardSwish from opset 14."""
    gated = x * op.HardSigmoid(x, alpha=1 / 6, beta=0.5)
    for pattern in (gated, *_products(x, op.Clip(x + 3, 0, 6), 1 / 6)):
        yield Replacement(pattern, by=op.HardSwish(x), when=is_fusable)
