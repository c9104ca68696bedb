"""Baked sizes: a model runs at every size that its inputs allow."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.analysis.pins import Pin, pins_in
from netglass.checks.findings import Severity
from netglass.checks.locations import at_node
from netglass.checks.registry import Problem, scope_rule
from netglass.checks.subject import Subject
from netglass.graph.scope import Scope
from netglass.text import listing, quoted

_FIX = "export it with dynamic axes throughout, or fix the size with `edit --set-dim`"
_RESHAPE_FIX = "have `edit --batch` or `--set-dim` rewrite the Reshape's shape, or fix the size"


@scope_rule("baked-size", Severity.WARNING, is_symptom=True)
def baked_size(scope: Scope, subject: Subject) -> Iterator[Problem]:
    """A dimension is declared dynamic, yet the model works for only one size of it.

    Usually tracing has baked the size into the constant shape of a Reshape, or into a constant
    that is added to the data. At another size the model fails, or a -1 silently absorbs the change.
    """
    frames = subject.frames[scope] if subject.is_reached(scope) else []
    pins = {pin.position: pin for frame in reversed(frames) for pin in pins_in(frame)}
    for position, pin in sorted(pins.items()):
        fix = _RESHAPE_FIX if scope.nodes[position].op == "Reshape" else _FIX
        yield Problem(at_node(scope, position), pin_message(pin), fix)


def pin_message(pin: Pin) -> str:
    names = listing(sorted(map(quoted, pin.size.symbols)))
    condition = f"works only if {pin.size} is {pin.value}"
    return f"the model calls {names} dynamic, but {condition}: {pin.reason}"
