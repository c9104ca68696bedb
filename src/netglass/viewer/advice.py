"""Advice names the page's controls, where the command line's names flags and commands."""

from __future__ import annotations

import re

_DIMENSIONS = "the overview's Dimensions"
_CONTROLS = {
    "--add-outputs": "“Make an output”",
    "--batch": "“Set the batch size”",
    "--connect": "the fields of the join",
    "--dim": _DIMENSIONS,
    "--dim or --shape": _DIMENSIONS,
    "--fit": "“Fit the target”",
    "--fix": "“Fix”",
    "--float16": "“Convert to float16”",
    "--freeze-weights": "“Take weights off the inputs”",
    "--inputs or --outputs": "“Extract”",
    "--insert": "“Add nodes”",
    "--keep-float32": "“Keep in float32”",
    "--opset": "“Convert to another opset”",
    "--prune": "“Remove what no output needs”",
    "--samples": "“Real inputs”",
    "--set-attribute": "the pencil beside it",
    "--set-dim": "“Set a dimension”",
    "--set-type": "“Set the type”",
    "--simplify": "“Simplify”",
    "--skip-pass": "“Simplify with some passes”:",
    "--verify": "“Run” in the comparison",
    "add --lossy": "tick “May lose accuracy”",
    "--lossy": "“May lose accuracy”",
    "netglass check": "the Findings tab",
    "netglass diff --run": "“Run” in the comparison",
    "netglass info": "the overview",
}
_NAMED = "|".join(sorted(_CONTROLS, key=len, reverse=True))
_PLACEHOLDER = r"(?: [A-Z]+=[A-Z]+)?"
# A command of several flags stays as it is, and so does a name from the model.
_MENTION = re.compile(
    rf"`(?:(?:netglass )?edit )?({_NAMED})( [^`\s-]+)?`|`[^`]*`|(?<!\w)'[^']*'"
    rf"|(?<![\w-])({_NAMED}){_PLACEHOLDER}(?![\w-])"
)


def for_the_page(advice: str) -> str:
    def control(mention: re.Match[str]) -> str:
        named, argument = mention[1] or mention[3], mention[2]
        if named is None:
            return mention[0]
        return f"{_CONTROLS[named]} ({argument.strip()})" if argument else _CONTROLS[named]

    return _MENTION.sub(control, advice)
