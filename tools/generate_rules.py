"""Write docs/rules.md from the rules' docstrings."""

from __future__ import annotations

import sys
from itertools import groupby
from pathlib import Path

from netglass.checks.registry import Rule
from netglass.checks.rules import all_rules
from netglass.checks.subject import When

PAGE = Path(__file__).parents[1] / "docs/rules.md"

_INTRODUCTION = """\
# Rules

The findings of [`netglass check`](checking.md), by code. `make generate` writes this page from the
rules' docstrings.

The column "for" says when a rule applies: to **ONNX** or **ESP-DL** models, to **any**, to ONNX for
**onnxruntime**, or to either format for a **chip**.
"""
_OCCASIONS = {
    When.ALWAYS: "any",
    When.ONNX: "ONNX",
    When.QUANTISING: "ONNX, for a chip",
    When.VENDOR: "a target that is asked",
    When.UNASKED: "ONNX, for onnxruntime or a chip",
    When.ESPDL: "ESP-DL",
    When.RUNTIME: "onnxruntime",
    When.CHIP: "chip",
}


def generate() -> str:
    sections = [_INTRODUCTION]
    for module, rules in groupby(all_rules().values(), key=lambda rule: rule.find.__module__):
        title, _, subject = (sys.modules[module].__doc__ or "").partition(": ")
        table = ["| code | severity | for | finds |", "|---|---|---|---|", *map(_row, rules)]
        subject = subject[:1].upper() + subject[1:]
        sections.append("\n".join([f"## {title}", "", subject, "", *table, ""]))
    return "\n".join(sections)


def _row(rule: Rule) -> str:
    text = " ".join(rule.paragraphs)
    return f"| `{rule.code}` | {rule.severity} | {_OCCASIONS[rule.when]} | {text} |"


if __name__ == "__main__":
    PAGE.write_text(generate(), encoding="utf-8")
