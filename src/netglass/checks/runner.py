"""Running every rule that applies over a model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

import netglass.checks.rules  # noqa: F401 (registers them)
from netglass.analysis.infer.engine import Frame
from netglass.checks.echoes import Found, root_causes
from netglass.checks.findings import Finding, Report, Severity
from netglass.checks.network import Network
from netglass.checks.registry import RULES, Problem, Rule, chip_rule, model_rule, node_rule, rule
from netglass.checks.scope import Scope
from netglass.checks.subject import Subject
from netglass.checks.targets import target_named
from netglass.checks.uses import Use, likeness
from netglass.errors import UsageError
from netglass.formats.collector import collector_paused
from netglass.model.model import Model, checked
from netglass.text import quoted, suggestion


def check(
    model: Model,
    *,
    target: str | None = None,
    weights: bool = False,
    select: str | Iterable[str] = (),
    ignore: str | Iterable[str] = (),
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
) -> Report:
    """Find all that is wrong with a model, in one pass. Only `weights=True` reads the weights.

    `target` is `onnxruntime`, a release such as `onnxruntime:1.17`, or a chip. `select` and
    `ignore` take the codes of rules. `dims` and `shapes` give sizes, as for `infer`.
    """
    checked(model)
    codes, aim = chosen_codes(select, ignore), None if target is None else target_named(target)
    with collector_paused():
        subject = Subject(model, aim, scans_weights=weights, dims=dims, shapes=shapes)
        # Rules that are not chosen run too, or the echoes of what they find would show.
        found = root_causes(list(_problems(subject)))
    findings = dict.fromkeys(_finding(*each) for each in found if each[0].code in codes)
    order = list(Severity)
    in_order = sorted(findings, key=lambda each: (order.index(each.severity), codes[each.code]))
    return Report(in_order, subject.title)


def chosen_codes(select: str | Iterable[str], ignore: str | Iterable[str]) -> dict[str, int]:
    """The codes to report, each with its place in the order of the rules."""
    selected, ignored = _codes(select) or set(RULES), _codes(ignore)
    return {code: place for place, code in enumerate(RULES) if code in selected - ignored}


def _codes(given: str | Iterable[str]) -> set[str]:
    lists = [given] if isinstance(given, str) else given
    codes = {code.strip() for each in lists for code in each.split(",")} - {""}
    for code in sorted(codes - RULES.keys()):
        advice = suggestion(code, RULES) or "`netglass check --rules` lists them"
        raise UsageError(f"no rule has the code {quoted(code)}", help=advice)
    return codes


def _problems(subject: Subject) -> Iterator[Found]:
    yield from _apply(model_rule.applying(subject.occasion), subject)
    scope_rules, node_rules = rule.applying(subject.occasion), node_rule.applying(subject.occasion)
    for scope in subject.scopes:
        yield from _apply(scope_rules, scope)
        yield from _apply_to_nodes(node_rules, scope)
        if (graph := scope.main_graph) and (chip_rules := chip_rule.applying(subject.occasion)):
            yield from _apply(chip_rules, Network(scope, graph))


def _apply(rules: list[Rule], seen: Subject | Scope | Use | Network) -> list[Found]:
    return [(each, problem) for each in rules for problem in each.find(seen)]


def _apply_to_nodes(rules: list[Rule], scope: Scope) -> Iterator[Found]:
    sound: set[object] = set()
    frames: Sequence[Frame | None] = scope.frames or [None]
    for frame in frames if rules else ():
        for position, node in enumerate(scope.body.nodes):
            if (key := likeness(node, frame)) not in sound:
                found = _apply(rules, Use(scope, frame, position))
                yield from found
                if not found:
                    sound.add(key)


def _finding(source: Rule, problem: Problem) -> Finding:
    place, severity = problem.place, problem.severity or source.severity
    if place.scope and place.scope.is_idle and problem.severity is None:
        # A runtime hardly looks at a function that nothing calls.
        severity = Severity.WARNING if severity is Severity.ERROR else severity
    return Finding(
        source.code,
        severity,
        problem.message,
        place.where,
        problem.fix,
        place.node,
        place.value,
        problem.fixable,
        excerpt=place.excerpt,
    )
