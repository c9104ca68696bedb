"""Running every rule that applies over a model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from netglass.analysis.analysis import Analysis
from netglass.analysis.infer.engine import Frame
from netglass.checks.coverage import gaps
from netglass.checks.echoes import Found, root_causes
from netglass.checks.findings import Finding, Report, Severity
from netglass.checks.locations import excerpt
from netglass.checks.registry import (
    RULES,
    TARGET_LEVELS,
    Problem,
    Rule,
    model_rule,
    node_rule,
    rule,
    scope_rule,
)
from netglass.checks.rules import all_rules
from netglass.checks.rules.running import run_rule
from netglass.checks.subject import Subject
from netglass.checks.uses import Use, likeness
from netglass.errors import UsageError
from netglass.graph.scope import Scope
from netglass.model.model import Model
from netglass.targets.registry import target_named
from netglass.text import quoted, suggestion

if TYPE_CHECKING:
    from netglass.run.feeds import FeedOptions, Given

_ORDER = list(Severity)


def check(
    model: Model,
    *,
    target: str | None = None,
    weights: bool = False,
    select: str | Iterable[str] = (),
    ignore: str | Iterable[str] = (),
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    run: bool = False,
    inputs: Given | None = None,
    timeout: float | None = None,
) -> Report:
    """Find all that is wrong with a model, in one pass. Only `weights=True` scans the weights.

    `target` is `onnxruntime`, a release such as `onnxruntime:1.17`, a chip, or a runtime to ask,
    such as `tensorrt`. `select` and `ignore` take the codes of rules. `dims` and `shapes` give
    sizes, as for `infer`. `run`, which `inputs` implies, also has onnxruntime load and run the
    model. `timeout` is in seconds, for each call of a runtime.
    """
    analysis = Analysis(model, dims, shapes)
    checker = partial(check_analysis, target=target, weights=weights, select=select, ignore=ignore)
    runs = run or inputs is not None
    if not runs and timeout is None:
        return checker(analysis)
    from netglass.run.child import time_limit
    from netglass.run.feeds import FeedOptions

    feeds = FeedOptions(inputs, analysis.dims, analysis.shapes) if runs else None
    with time_limit(timeout):
        return checker(analysis, run=feeds)


def check_analysis(
    analysis: Analysis,
    *,
    target: str | None = None,
    weights: bool = False,
    select: str | Iterable[str] = (),
    ignore: str | Iterable[str] = (),
    run: FeedOptions | None = None,
) -> Report:
    """`check`, for a caller who has the analysis already."""
    selected, ignored = known_codes(select), known_codes(ignore)
    aim = None if target is None else target_named(target)
    subject = Subject(analysis, aim, scans_weights=weights)
    # Rules that are not chosen run too, or the echoes of what they find would show.
    found = list(_problems(subject))
    ranks = {code: rank for rank, code in enumerate(RULES)}
    found = root_causes(subject, sorted(found, key=lambda each: ranks[each[0].code]))
    codes = (selected or RULES.keys()) - ignored
    findings = dict.fromkeys(_finding(subject, *each) for each in found if each[0].code in codes)
    is_doomed = any(each.severity is Severity.ERROR for each in findings)
    # What is unknown behind an error is its echo.
    caveats = [*subject.caveats, *(() if is_doomed else gaps(subject))]
    rules = [each for each in run_rule.applying(subject.occasion) if each.code in codes]
    if run and rules and not is_doomed:
        if failures := _apply(rules, subject, run):
            findings.update(dict.fromkeys(_finding(subject, *each) for each in failures))
        else:
            caveats.append("it ran on this computer")
    return Report(
        sorted(findings, key=lambda each: _ORDER.index(each.severity)),
        subject.title,
        caveats=tuple(filter(None, caveats)),
        target_name=aim.name if aim else "",
        placement=subject.placement,
    )


def known_codes(given: str | Iterable[str]) -> set[str]:
    """The codes in a text or several, with commas between. Raises for one that no rule has."""
    lists = [given] if isinstance(given, str) else given
    codes = {code.strip() for each in lists for code in each.split(",")} - {""}
    for code in sorted(codes):
        if code not in all_rules():
            advice = suggestion(code, RULES) or "`netglass check --rules` lists them"
            raise UsageError(f"no rule has the code {quoted(code)}", help=advice)
    return codes


def _problems(subject: Subject) -> Iterator[Found]:
    yield from _apply(model_rule.applying(subject.occasion), subject)
    levels = rule, scope_rule, node_rule
    structure_rules, scope_rules, node_rules = (each.applying(subject.occasion) for each in levels)
    for scope in subject.scopes:
        yield from _apply(structure_rules, scope)
        yield from _apply(scope_rules, scope, subject)
        yield from _by_operator(_apply_to_nodes(node_rules, scope, subject))
    if subject.target.rules:
        import_module(subject.target.rules)
    for level, view in TARGET_LEVELS:
        if (rules := level.applying(subject.occasion)) and (seen := view(subject)):
            yield from _by_operator(_apply(rules, seen))


def _apply(rules: list[Rule], *seen: object) -> list[Found]:
    return [(each, problem) for each in rules for problem in each.find(*seen)]


def _apply_to_nodes(rules: list[Rule], scope: Scope, subject: Subject) -> Iterator[Found]:
    sound: set[object] = set()

    def problems_at(position: int, frame: Frame | None) -> list[Found]:
        if (key := likeness(scope.nodes[position], frame)) in sound:
            return []
        if not (found := _apply(rules, Use(subject, scope, position, frame))):
            sound.add(key)
        return found

    frames: Sequence[Frame | None] = subject.frames[scope] or [None]
    for frame in frames if rules else ():
        twins = frame.twins if frame else range(len(scope.nodes))
        faulty = {twin: found for twin in set(twins) if (found := problems_at(twin, frame))}
        for position, twin in enumerate(twins) if faulty else ():
            if twin in faulty:
                yield from faulty[twin] if position == twin else problems_at(position, frame)


def _by_operator(found: Iterable[Found]) -> Iterator[Found]:
    """Two missing operators are two things to mend, so they are not folded together."""
    for source, problem in found:
        node = problem.location.node
        yield source, problem._replace(kind=node.op) if node and not problem.kind else problem


def _finding(subject: Subject, source: Rule, problem: Problem) -> Finding:
    location, severity = problem.location, problem.severity or source.severity
    scope, node = location.scope, location.node
    if scope and subject.is_idle(scope) and problem.severity is None:
        # A runtime hardly looks at a function that nothing calls.
        severity = Severity.WARNING if severity is Severity.ERROR else severity
    return Finding(
        source.code,
        severity,
        problem.message,
        str(location),
        problem.fix,
        scope.node_id(location.position) if scope and location.position is not None else "",
        location.value,
        problem.fixable,
        address=location.address,
        attribute=location.mark.attribute or "",
        kind=problem.kind,
        excerpt=excerpt(node, location.mark, subject.attributes_of(node)) if node else (),
    )
