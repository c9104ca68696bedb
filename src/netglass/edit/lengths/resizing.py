"""Making a graph follow the sizes that its inputs now declare."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from netglass.analysis.analysis import Analysis
from netglass.analysis.pins import pins_in
from netglass.checks.findings import Finding, Severity
from netglass.checks.locations import at_node
from netglass.checks.rules.baked import pin_message
from netglass.edit.dims import InputAxis, dims_of
from netglass.edit.draft import Draft
from netglass.edit.lengths.tracer import LengthPlan, Resizing, failures_at, plan_lengths
from netglass.edit.lookup import node_label
from netglass.edit.tracing.patching import Patcher
from netglass.edit.tracing.plan import Choice, NewSizes, Repetition, Substitute, finding_at
from netglass.model.graph import ValueInfo
from netglass.model.types import Dim
from netglass.text import listing, plural

_CODE = "baked-size"
_EXPORT = "export the model again at that size, or with dynamic axes"
_FACTORS = 2, 3, 5, 7, 11, 13
"""A free size is tried at its former size times one of these, so that no two can be confused."""


class Stuck(NamedTuple):
    former: list[tuple[ValueInfo, int, int]]
    """Each input and axis that was changed, with the size that the graph is made for."""
    finding: Finding


def follow_inputs(draft: Draft, before: Analysis, touched: Collection[InputAxis]) -> list[Finding]:
    """`before` was made before the `touched` axes of the inputs were declared anew."""
    was = {
        (name, axis): size
        for name, fact in zip(before.tree.main.inputs, before.inputs, strict=True)
        for axis, size in enumerate(fact.shape or ())
    }
    now = _declared(draft)
    if draft.stuck is not None:
        earlier = {(value.name, axis): size for value, axis, size in draft.stuck.former}
        was, touched = was | earlier, [*touched, *(earlier.keys() & now.keys())]
        draft.findings.remove(draft.stuck.finding)
        draft.stuck = None
    symbols = {name for port in touched for name in getattr(was.get(port), "symbols", ())}
    pinned, findings = _pinned_sizes(before, symbols)
    old = {port: pinned.get(str(size), size) for port, size in was.items()}
    baked = {port: size for port, size in old.items() if isinstance(size, int) and port in now}
    changed = {port: now[port] for port in touched if baked.get(port, now[port]) != now[port]}
    if not changed or not all(baked[port] for port in changed):
        return [] if pinned else findings
    resizings = list(_resizings(baked, now, changed))
    plans = []
    for resizing in resizings:
        plans.append(plan_lengths(draft.editor.tree, resizing))
        if not plans[-1][0].failures:
            return findings + _carry_out(draft, *plans[-1], resizing)
    severity = Severity.WARNING if resizings[0].is_free else Severity.ERROR
    obstacle = plans[0][0].failures[0]
    if resizings[0].is_free:
        obstacle = obstacle._replace(message=f"{_trying(resizings[0], now)}, {obstacle.message}")
    fix = _EXPORT + ("; for the batch, use --batch" if any(at == 0 for _, at in changed) else "")
    inputs = {value.name: value for value in draft.graph.inputs}
    former = [(inputs[name], axis, baked[name, axis]) for name, axis in changed]
    draft.stuck = stuck = Stuck(former, obstacle.finding(_CODE, severity, fix))
    draft.commit(resized=True)
    return [stuck.finding]


def _declared(draft: Draft) -> dict[InputAxis, Dim]:
    return {(v.name, at): dim for v in draft.graph.inputs for at, dim in enumerate(dims_of(v.type))}


def _pinned_sizes(before: Analysis, symbols: set[str]) -> tuple[dict[str, int], list[Finding]]:
    """What symbols that are baked in stood for, and a warning if that is a guess or not known."""
    sizes: dict[str, int] = {}
    findings = []
    frames = (
        (each for scope in before.tree.walk() for each in before.frames(scope)) if symbols else ()
    )
    found = [
        (frame, pin) for frame in frames for pin in pins_in(frame) if pin.size.symbols & symbols
    ]
    for frame, pin in sorted(found, key=lambda each: len(each[1].size.symbols)):
        if not (unknown := pin.size.symbols - sizes.keys()):
            continue
        solution = pin.solution() if unknown == pin.size.symbols else None
        sizes |= dict.fromkeys(unknown, solution) if solution else {}
        if not solution or len(unknown) > 1:
            guess = f"; netglass took each to have been {solution}" if solution else ""
            location = at_node(frame.scope, pin.position)
            findings.append(
                finding_at(location, _CODE, Severity.WARNING, pin_message(pin) + guess, _EXPORT)
            )
    return sizes, findings[:1]


def _resizings(
    baked: Mapping[InputAxis, int], now: Mapping[InputAxis, Dim], changed: Mapping[InputAxis, Dim]
) -> Iterator[Resizing]:
    """A free size is tried larger and then smaller, as a table of positions has its end."""
    free: dict[Dim | InputAxis, int] = {
        dim or port: baked[port] for port, dim in changed.items() if not isinstance(dim, int)
    }
    larger = {
        name: size * _FACTORS[at % len(_FACTORS)] for at, (name, size) in enumerate(free.items())
    }
    smaller = {name: size // 2 for name, size in free.items() if size % 2 == 0 and size > 2}
    for tried in [larger, smaller] if len(free) == len(smaller) == 1 else [larger]:
        names = {port: dim or port for port, dim in now.items() if (dim or port) in free}
        old = {port: free[name] for port, name in names.items()} | dict(baked)
        new = old | {port: dim for port, dim in changed.items() if isinstance(dim, int)}
        yield Resizing(old, new | {port: tried[name] for port, name in names.items()}, bool(free))


def _carry_out(
    draft: Draft, plan: LengthPlan, guesses: list[Choice], resizing: Resizing
) -> list[Finding]:
    fix = "try the result on real inputs, or " + _EXPORT
    findings = [each.finding(_CODE, Severity.WARNING, fix) for each in plan.obstacles[:1]]
    if guesses and (node := guesses[0].location.node):
        others = len({choice.location[:3] for choice in guesses}) - 1
        message = f"{node_label(node)} has a size baked in that can be read in several ways"
        message += f", and so {'has' if others == 1 else 'have'} {others:,} more" if others else ""
        message += "; netglass took the likeliest"
        findings.append(
            finding_at(guesses[0].location, "guessed-size", Severity.WARNING, message, fix)
        )
    if rewritten := plan.count(NewSizes, Substitute):
        draft.say(f"changed the sizes baked into {plural(rewritten, 'node')}")
    if repeated := plan.count(Repetition):
        draft.say(f"resized the uniform constants of {plural(repeated, 'node')}")
    Patcher(draft.editor).run(plan.patches)
    draft.commit(resized=True)
    return findings + (_uneven(draft, resizing) if resizing.is_free else [])


def _uneven(draft: Draft, resizing: Resizing) -> list[Finding]:
    """A free size may have to be a multiple, as where an image is halved and doubled again."""
    now = _declared(draft)
    moved = {port for port, size in resizing.new.items() if size != resizing.old[port]}
    odd = {
        port: size + (port in moved and not isinstance(now[port], int))
        for port, size in resizing.new.items()
    }
    tried = resizing._replace(new=odd)
    known = {each.location[:3] for each in failures_at(draft.editor.tree, resizing.new)}
    for obstacle in failures_at(draft.editor.tree, odd):
        if obstacle.location[:3] not in known:
            message = f"it works at some sizes only: {_trying(tried, now)}, {obstacle.message}"
            fix = "feed sizes that divide as the former ones did"
            return [obstacle._replace(message=message).finding(_CODE, Severity.WARNING, fix)]
    return []


def _trying(resizing: Resizing, now: Mapping[InputAxis, Dim]) -> str:
    sizes = {
        f"{now[port] or ':'.join(map(str, port))} = {size}"
        for port, size in resizing.new.items()
        if size != resizing.old[port] and not isinstance(now[port], int)
    }
    return f"at {listing(sorted(sizes))}"
