"""Findings for people at a terminal, and as annotations for GitHub Actions."""

from __future__ import annotations

import shlex
from collections import Counter

import click

from netglass.checks.files import Checked
from netglass.checks.findings import Finding, Fold, Severity
from netglass.cli.output import bold, labelled, more
from netglass.text import listing, plural, printable

_GITHUB_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}


def as_text(checked: Checked, *, unfold: bool) -> list[str]:
    lines = []
    for finding, repeats in checked.report.folded(unfold=unfold):
        lines += [*_block(finding, checked.title), *more(len(repeats)), ""]
    return [*lines, *summary(checked)]


def _block(finding: Finding, file: str) -> list[str]:
    first, *rest = finding.lines(file)
    level, _, message = first.partition(": ")
    return [labelled(level, "\n".join([message, *rest]))]


def summary(checked: Checked) -> list[str]:
    report = checked.report
    counts = Counter(finding.severity for finding in report)
    tally = listing([plural(counts[each], str(each)) for each in Severity if counts[each]])
    extent = "; ".join([f"checked for {report.target}", *report.caveats])
    if report.verdict == "ok":
        outcome = f"ok ({plural(checked.nodes, 'node')}, {extent})"
    elif report.verdict == "warning":
        outcome = f"{tally} ({extent})"
    else:
        fate = f"it will not run on {report.target}" if report.target else "it can't be read"
        outcome = "; ".join([tally, fate, *report.caveats])
    lines = [f"{bold(f'{checked.title}:')} {outcome}"]
    if fixable := sum(finding.fixable for finding in report):
        what = "it" if len(report.findings) == 1 else f"{fixable:,} of them"
        lines.append(f"  {click.style('help:', fg='cyan')} `{_repair(checked)}` repairs {what}")
    return lines


def _repair(checked: Checked) -> str:
    fixed = "fixed.espdl" if checked.path.lower().endswith(".espdl") else "fixed.onnx"
    member = ["--member", checked.member] if checked.member else []
    target = ["--target", checked.report.target_name] if checked.report.target_name else []
    words = ["netglass", "edit", checked.path, *member, "--fix", *target, "-o", fixed]
    return printable(shlex.join(words))


def as_annotations(checked: Checked, *, unfold: bool) -> list[str]:
    lines = [_annotation(checked, fold) for fold in checked.report.folded(unfold=unfold)]
    # The runner takes any line that starts with `::`, or holds `##[`, as a command.
    plain = (click.unstyle(line).replace("##[", "## [") for line in summary(checked))
    return [*lines, *(f"netglass: {line.strip()}" for line in plain)]


def _annotation(checked: Checked, fold: Fold) -> str:
    finding = fold.finding
    place = ": ".join(filter(None, (checked.member, finding.where)))
    lines = [finding.message, place and f"at {place}", f"help: {finding.fix}", fold.more]
    message = "%0A".join(_escaped(line) for line in lines if line)
    file = _escaped(checked.path.removeprefix("./")).replace(":", "%3A").replace(",", "%2C")
    return f"::{_GITHUB_LEVELS[finding.severity]} file={file},title={finding.code}::{message}"


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25")
