"""Findings for people at a terminal, and as annotations for GitHub Actions."""

from __future__ import annotations

import shlex
from collections import Counter

import click

from netglass.checks.files import Checked
from netglass.checks.findings import Fold, Severity
from netglass.cli.output import bold, labelled, more
from netglass.text import listing, plural, printable

_GITHUB_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}
_FITTABLE = {
    *("opset-too-new", "no-kernel", "kernel-limit", "release-too-old", "release-defect"),
    *("espdl-operator", "espdl-limit", "espdl-export"),
}
"""What another form of the same model may avoid. A vendor's findings give their own advice."""


def as_text(checked: Checked, *, unfold: bool) -> list[str]:
    return [*blocks(checked.report.folded(unfold=unfold), checked.title), *summary(checked)]


def blocks(folds: list[Fold], file: str = "", *, hint: str = " (--all)") -> list[str]:
    """Each finding, and a blank line after it."""
    lines = []
    for finding, repeats in folds:
        text = labelled(finding.severity, "\n".join(finding.lines(file)), finding.code)
        lines += [text, *more(len(repeats), hint), ""]
    return lines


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
    target, advice = report.target_name, []
    if fixable := sum(finding.fixable for finding in report):
        command = _edit_command(
            checked, ["--fix", *(["--target", target] if target else [])], "fixed"
        )
        what = "it" if len(report.findings) == 1 else f"{fixable:,} of them"
        advice.append(f"`{command}` repairs {what}")
    if checked.format != "espdl" and any(finding.code in _FITTABLE for finding in report):
        command = _edit_command(checked, ["--fit", target or "onnxruntime"], "fitted")
        advice.append(f"`{command}` rewrites what it can")
    return [*lines, *(f"  {click.style('help:', fg='cyan')} {each}" for each in advice)]


def _edit_command(checked: Checked, flags: list[str], stem: str) -> str:
    output = f"{stem}.espdl" if checked.format == "espdl" else f"{stem}.onnx"
    member = ["--member", checked.member] if checked.member else []
    return printable(shlex.join(["netglass", "edit", checked.path, *member, *flags, "-o", output]))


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
