"""Values of weights: these are read only with `--weights`, a block at a time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from netglass.checks.findings import Severity
from netglass.checks.registry import Problem, rule
from netglass.checks.scope import Scope, Stored
from netglass.checks.subject import When
from netglass.checks.uses import Use
from netglass.errors import TensorDataError
from netglass.operators.schemas import port_at
from netglass.text import plural, quoted

if TYPE_CHECKING:
    from netglass.analysis.statistics import Statistics

# These multiply an infinity by zeros, or add up both signs of it. Either gives NaN.
_MULTIPLYING = {"Mul", "MatMul", "Gemm", "Conv", "ConvTranspose", "Einsum", "LSTM", "GRU", "RNN"}
_FILLING = {"Where", "Pad", "Equal", "Expand", "Cast", "CastLike", "ConstantOfShape"}


def _scanned(scope: Scope) -> Iterator[Stored]:
    for stored in scope.stored if scope.subject.scans_weights else ():
        if stored.tensor.dtype.kind in ("float", "complex"):
            yield stored


def _statistics(stored: Stored) -> Statistics | None:
    """None if the values can't be read, which another rule reports."""
    from netglass.analysis.statistics import tensor_statistics

    try:
        return tensor_statistics(stored.tensor)
    except TensorDataError:
        return None


def _is_finite(stored: Stored) -> bool:
    """Several times faster than statistics, which only the exceptions then need."""
    import numpy as np

    try:
        with np.errstate(invalid="ignore"):
            return all(np.isfinite(block).all() for part in stored.parts for block in part.blocks())
    except TensorDataError:
        return True


def _readers(scope: Scope, name: str) -> Iterator[tuple[Use, str]]:
    """Each use of a value here or in a subgraph, with the name of the port that takes it."""
    for position in dict.fromkeys(scope.index.consumers.get(name, ())):
        use = Use(scope, None, position)
        for index in (at for at, each in enumerate(use.node.inputs) if each == name):
            port = port_at(use.schema.inputs, index) if use.schema else None
            yield use, port.name if port else ""
        for inner in scope.nested.get(position, ()):
            yield from () if inner.index.defines(name) else _readers(inner, name)


@rule("non-finite-weight", Severity.WARNING, When.ALWAYS)
def non_finite_weight(scope: Scope) -> Iterator[Problem]:
    """A weight holds NaN or an infinity. Masks and bounds that are infinite on purpose pass."""
    for stored in _scanned(scope):
        if _is_finite(stored) or (found := _statistics(stored)) is None:
            continue
        readers = {use.node.op_type for use, _ in _readers(scope, stored.name)}
        is_mask = found.min == found.max and not readers & _MULTIPLYING
        if found.nan and not (found.count == 1 and readers <= _FILLING):
            count, what = found.nan, "NaN"
            fix = "training diverged or a conversion failed; export it from a sound checkpoint"
        elif found.inf and not is_mask:
            count, what = found.inf, "infinite"
            fix = f"if they overflowed {stored.tensor.dtype}, clamp them or keep a wider type"
        else:
            continue
        verb = "is" if count == 1 else "are"
        message = f"{count:,} of {plural(found.count, 'value')} in {quoted(stored.name)} {verb}"
        yield Problem(stored.place, f"{message} {what}", fix)


@rule("zero-scale", Severity.WARNING)
def zero_scale(scope: Scope) -> Iterator[Problem]:
    """A quantisation scale or a constant divisor is zero."""
    for stored in _scanned(scope):
        use = next((use for use, port in _readers(scope, stored.name) if _divides(use, port)), None)
        if use and (found := _statistics(stored)) and found.zeros:
            is_divisor = use.node.op_type == "Div"
            role = "divisor" if is_divisor else "scale"
            share = f" in {found.zeros:,} of {found.count:,} places" * (found.count > 1)
            yield Problem(
                stored.place,
                f"{quoted(stored.name)}, the {role} of {use.scope.node_label(use.position)}, "
                f"is zero{share}",
                "keep it above zero"
                if is_divisor
                else "calibrate again, on data that varies there",
            )


def _divides(use: Use, port: str) -> bool:
    op_type = use.node.op_type
    is_quantised = op_type.startswith("Q") or op_type == "DequantizeLinear"
    return (is_quantised and port.lower().endswith("scale")) or (op_type, port) == ("Div", "B")


@rule("negative-variance", Severity.WARNING)
def negative_variance(scope: Scope) -> Iterator[Problem]:
    """A BatchNormalization has a variance below zero, whose square root is NaN."""
    for stored in _scanned(scope):
        if any(port in ("var", "input_var") for _, port in _readers(scope, stored.name)):
            found = _statistics(stored)
            if found and found.min is not None and found.min < 0:
                message = f"the variance {quoted(stored.name)} goes down to {found.min:g}"
                yield Problem(stored.place, message, "see that mean and variance are not swapped")
