"""Values of weights: these are read only with `--weights`, a block at a time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from netglass.checks.findings import Severity
from netglass.checks.locations import node_label
from netglass.checks.registry import Problem, scope_rule
from netglass.checks.stored import Stored, stored_in
from netglass.checks.subject import Subject, When
from netglass.checks.uses import Use
from netglass.errors import TensorDataError
from netglass.graph.scope import Scope
from netglass.operators.schemas import port_at
from netglass.text import plural, quoted

if TYPE_CHECKING:
    from netglass.analysis.statistics import Statistics

# These multiply an infinity by zeros, or add up both signs of it. Either gives NaN.
_MULTIPLYING = {"Mul", "MatMul", "Gemm", "Conv", "ConvTranspose", "Einsum", "LSTM", "GRU", "RNN"}
_FILLING = {"Where", "Pad", "Equal", "Expand", "Cast", "CastLike", "ConstantOfShape"}


def _scanned(scope: Scope, subject: Subject) -> Iterator[Stored]:
    for stored in stored_in(scope) if subject.scans_weights else ():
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


def _consumers(scope: Scope, subject: Subject, name: str) -> Iterator[tuple[Use, str]]:
    """Each use of a value here or in a subgraph, with the name of the port that takes it."""
    for position in dict.fromkeys(scope.consumers.get(name, ())):
        use = Use(subject, scope, position)
        for index in (at for at, each in enumerate(use.node.inputs) if each == name):
            port = port_at(use.schema.inputs, index) if use.schema else None
            yield use, port.name if port else ""
        for inner in scope.children.get(position, ()):
            yield from () if inner.defines(name) else _consumers(inner, subject, name)


@scope_rule("non-finite-weight", Severity.WARNING, When.ALWAYS)
def non_finite_weight(scope: Scope, subject: Subject) -> Iterator[Problem]:
    """A weight holds NaN or an infinity. Masks and bounds that are infinite on purpose pass."""
    for stored in _scanned(scope, subject):
        if _is_finite(stored) or (found := _statistics(stored)) is None:
            continue
        consumers = {use.node.op_type for use, _ in _consumers(scope, subject, stored.name)}
        is_mask = found.min == found.max and not consumers & _MULTIPLYING
        if found.nan and not (found.count == 1 and consumers <= _FILLING):
            count, what = found.nan, "NaN"
            fix = "training diverged or a conversion failed; export it from a sound checkpoint"
        elif found.inf and not is_mask:
            count, what = found.inf, "infinite"
            fix = f"if they overflowed {stored.tensor.dtype}, clamp them or keep a wider type"
        else:
            continue
        verb = "is" if count == 1 else "are"
        message = f"{count:,} of {plural(found.count, 'value')} in {quoted(stored.name)} {verb}"
        yield Problem(stored.location, f"{message} {what}", fix)


@scope_rule("zero-scale", Severity.WARNING)
def zero_scale(scope: Scope, subject: Subject) -> Iterator[Problem]:
    """A quantisation scale or a constant divisor is zero."""
    for stored in _scanned(scope, subject):
        use = next(
            (use for use, port in _consumers(scope, subject, stored.name) if _divides(use, port)),
            None,
        )
        if use and (found := _statistics(stored)) and found.zeros:
            is_divisor = use.node.op_type == "Div"
            role = "divisor" if is_divisor else "scale"
            share = f" in {found.zeros:,} of {found.count:,} places" if found.count > 1 else ""
            yield Problem(
                stored.location,
                f"{quoted(stored.name)}, the {role} of {node_label(use.scope, use.position)}, "
                f"is zero{share}",
                "keep it above zero"
                if is_divisor
                else "calibrate again, on data that varies there",
            )


def _divides(use: Use, port: str) -> bool:
    op_type = use.node.op_type
    is_quantised = op_type.startswith("Q") or op_type == "DequantizeLinear"
    return (is_quantised and port.lower().endswith("scale")) or (op_type, port) == ("Div", "B")


@scope_rule("negative-variance", Severity.WARNING)
def negative_variance(scope: Scope, subject: Subject) -> Iterator[Problem]:
    """A BatchNormalization has a variance below zero, whose square root is NaN."""
    for stored in _scanned(scope, subject):
        if any(port in ("var", "input_var") for _, port in _consumers(scope, subject, stored.name)):
            found = _statistics(stored)
            if found and found.min is not None and found.min < 0:
                message = f"the variance {quoted(stored.name)} goes down to {found.min:g}"
                yield Problem(
                    stored.location, message, "see that mean and variance are not swapped"
                )
