"""The manual of the rules, which `netglass check` prints from their docstrings."""

from __future__ import annotations

from netglass.checks.rules import all_rules
from netglass.checks.runner import known_codes
from netglass.cli.output import bold, table
from netglass.targets.target import When

_OCCASIONS = {
    When.ALWAYS: "any model",
    When.ONNX: "ONNX models",
    When.RUNTIME: "ONNX models, for onnxruntime",
    When.QUANTISING: "ONNX models, for a chip",
    When.UNASKED: "ONNX models, for onnxruntime or a chip",
    When.VENDOR: "ONNX models, for a runtime that is asked",
    When.ESPDL: "ESP-DL models",
    When.CHIP: "any model, for a chip",
}


def rule_table() -> list[str]:
    return table(((each.code, each.severity, each.summary) for each in all_rules().values()), "<<<")


def explanations(codes: str) -> list[str]:
    blocks = []
    for code in sorted(known_codes(codes)):
        rule = all_rules()[code]
        paragraphs = [*rule.paragraphs, f"It applies to {_OCCASIONS[rule.when]}."]
        blocks += ["", bold(f"{rule.severity}[{code}]"), *(f"  {each}" for each in paragraphs)]
    return blocks[1:]
