"""Fusing normalisations that exporters spell out."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from netglass.rewrite.graph_view import Named
from netglass.rewrite.matching import Match
from netglass.rewrite.passes.activations import is_fusable
from netglass.rewrite.patterns import Replacement, rewrite
from netglass.rewrite.terms import Term, Terms


def _normalized(op: Terms, x: Term, axes: Term, epsilon: Term) -> Iterator[Term]:
    """The ways to write `x / sqrt(mean(x²) + epsilon)`."""
    for square in (x**2, x * x):
        root = op.Sqrt(op.ReduceMean(square, axes=axes) + epsilon)
        yield from (x / root, x * op.Reciprocal(root), x * (1 / root))


def _fused(
    op_type: str, x: Term, axes: Term, epsilon: Term, *weights: Term
) -> Callable[[Match], Named | None]:
    def build(match: Match) -> Named | None:
        shape, small = match.fact(x).shape, match.constant(epsilon)
        if not shape or not match[axes] or small is None or not is_fusable(match):
            return None
        reduced = sorted(axis - len(shape) if axis >= 0 else axis for axis in match[axes])
        if reduced != list(range(-len(reduced), 0)) or len(small.shape) > len(shape):
            return None
        inner = shape[reduced[0] :]
        if small.size != 1 or 0 in inner or any(match.fact(w).shape != inner for w in weights):
            return None
        inputs = (match[each] for each in (x, *weights))
        number = float(small.numpy().item())
        fused: Named = getattr(match.op, op_type)(*inputs, axis=reduced[0], epsilon=number)
        return fused

    return build


@rewrite("fuse-layer-norm", since=17)
def fuse_layer_norm(
    op: Terms, x: Term, axes: Term, epsilon: Term, scale: Term, bias: Term
) -> Iterator[Replacement]:
    """(x - mean) / sqrt(variance + epsilon) * scale + bias is LayerNormalization from opset 17."""
    spellings = list(_normalized(op, x - op.ReduceMean(x, axes=axes), axes, epsilon))
    for normalized in spellings:
        by = _fused("LayerNormalization", x, axes, epsilon, scale, bias)
        yield Replacement(normalized * scale + bias, by)
    for normalized in spellings:
        yield Replacement(normalized * scale, _fused("LayerNormalization", x, axes, epsilon, scale))


@rewrite("fuse-rms-norm", since=23)
def fuse_rms_norm(
    op: Terms, x: Term, axes: Term, epsilon: Term, scale: Term
) -> Iterator[Replacement]:
    """x / sqrt(mean(x²) + epsilon) * scale is RMSNormalization from opset 23."""
    for normalized in _normalized(op, x, axes, epsilon):
        yield Replacement(normalized * scale, _fused("RMSNormalization", x, axes, epsilon, scale))
