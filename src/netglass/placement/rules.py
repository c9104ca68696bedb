"""Other runtimes: what the vendor's own parser or compiler answers."""

from __future__ import annotations

from collections.abc import Iterator

from netglass.checks.findings import Severity
from netglass.checks.locations import WHOLE_FILE, at_node
from netglass.checks.registry import TARGET_LEVELS, Level, Problem
from netglass.checks.subject import Subject
from netglass.errors import LimitError, TensorDataError
from netglass.placement.causes import Cause
from netglass.placement.sample import NodeSite
from netglass.placement.survey import VendorVerdict, refusal_of_all, survey
from netglass.targets.target import When
from netglass.targets.vendor import Vendor
from netglass.text import human_bytes, listing, plural, printable

_LONGEST_REASON = 300
_ON_SHAPES = ("Shape", "Gather", "Concat", "Squeeze", "Unsqueeze")
"""What a runtime adds of these reorders sizes, after it has changed a layout."""


def _verdict_on(subject: Subject) -> VendorVerdict | None:
    assert isinstance(subject.target, Vendor)
    subject.target.require()
    if subject.model.graph is None:
        return None
    try:
        verdict = survey(subject.analysis, subject.target)
    except (LimitError, TensorDataError) as error:  # Other rules say where.
        reason = f"it can't be handed over, since {error.message}"
        return refusal_of_all(subject.title, reason)
    subject.title, subject.placement = verdict.product, verdict.placement
    if verdict.unasked:
        subject.caveats.append(f"could not ask about {plural(verdict.unasked, 'more node')}")
    return verdict


vendor_rule = Level[[VendorVerdict]]()
TARGET_LEVELS.append((vendor_rule, _verdict_on))


def _problem(site: NodeSite, cause: Cause, before: str, after: str) -> Problem:
    message = " ".join(filter(None, (before, site.node.op, cause.detail))) + after
    location = at_node(site.scope, site.position, attribute=cause.attribute)
    kind = cause.detail if cause.is_for_any_operator else f"{site.node.op} {cause.detail}"
    return Problem(location, message, cause.fix, kind=kind)


def _shortened(reason: str) -> str:
    return reason if len(reason) <= _LONGEST_REASON else f"{reason[:_LONGEST_REASON]}..."


@vendor_rule("target-refuses", Severity.ERROR, When.VENDOR, is_symptom=True)
def target_refuses(verdict: VendorVerdict) -> Iterator[Problem]:
    """The target's own parser or compiler refuses a node or the model, or crashes or hangs."""
    for site, (cause, reason) in verdict.refused.items():
        yield _problem(site, cause, f"{verdict.product} refuses", f": {_shortened(reason)}")
    if reason := verdict.of_whole_model:
        message = f"{verdict.product} refuses the model: {_shortened(reason)}"
        yield Problem(
            WHOLE_FILE,
            message,
            "mend any other finding first, and look at the types of its inputs and outputs",
        )


@vendor_rule("cpu-fallback", Severity.WARNING, When.VENDOR, is_symptom=True)
def cpu_fallback(verdict: VendorVerdict) -> Iterator[Problem]:
    """The target leaves a node on the CPU. Shape and mask arithmetic is cheap, and passes."""
    for site, cause in verdict.left_on_cpu.items():
        yield _problem(site, cause, "the target does not take", ", so that work runs on the CPU")
    added = verdict.placement.added_on_cpu
    if counts := [f"{n:,} {printable(op)}" for op, n in added.items() if op not in _ON_SHAPES]:
        message = f"onnxruntime adds {listing(counts)} for the target, and runs that on the CPU"
        yield Problem(WHOLE_FILE, message, "`netglass edit --simplify` may make that needless")


@vendor_rule("placement", Severity.NOTE, When.VENDOR)
def placement(verdict: VendorVerdict) -> Iterator[Problem]:
    """How much of the model is on the target, and what moves to and from the CPU."""
    found = verdict.placement
    if not found.elsewhere or verdict.refused:
        return
    message = f"the target has {plural(found.on_target, 'node')}"
    message += f" in {plural(found.partitions, 'partition')}"
    if found.macs_share is not None:
        message += f", with {found.macs_share:.1%} of the MACs"
    message += f"; the CPU has {len(found.elsewhere):,}"
    if not verdict.left_on_cpu:
        message += ", all shape and mask arithmetic"
    sizes = [each.bytes for each in found.crossings]
    if sizes and None not in sizes:
        message += (
            f"; {human_bytes(sum(filter(None, sizes)))} cross in {plural(len(sizes), 'value')}"
        )
    elif sizes:
        message += f"; {plural(len(sizes), 'value')} of open size cross"
    yield Problem(WHOLE_FILE, message, "--json lists the nodes and the crossings")
