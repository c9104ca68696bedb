"""What checking gives."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from netglass.graph.address import Address
from netglass.targets.placement import NodePlacement
from netglass.text import printable

_SHOWN_OF_A_KIND = 3


class Severity(StrEnum):
    ERROR = "error"
    """The model will not load or run."""
    WARNING = "warning"
    """It breaks the specification or is probably a mistake, yet runs."""
    NOTE = "note"
    """Worth knowing. It has no effect on the verdict."""


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    severity: Severity
    message: str
    where: str
    fix: str
    node: str = ""
    """The id of the node at fault: its name if that is unique, else its path."""
    value: str = ""
    """The name of the input, output, weight or other value at fault."""
    fixable: bool = False
    """Whether `netglass edit --fix` repairs it."""
    address: Address | None = field(default=None, repr=False, kw_only=True)
    """What `where` starts with. None for a fault of the file as a whole."""
    attribute: str = field(default="", repr=False, kw_only=True)
    """The name of the node's attribute at fault, if one is."""
    kind: str = field(default="", compare=False, repr=False, kw_only=True)
    """Findings with one code, severity and kind are folded together."""
    excerpt: tuple[str, ...] = field(default=(), compare=False, repr=False, kw_only=True)
    """Lines that show the fault: the node as code, with the part at fault underlined."""

    def lines(self, file: str = "") -> list[str]:
        """As a compiler would show it, after `severity[code]:`."""
        place = ": ".join(filter(None, (file, self.where)))
        lines = [self.message, f"  --> {place}"] if place else [self.message]
        if self.excerpt:
            lines += ["   |", *(f"   |  {line}" for line in self.excerpt), "   |"]
        lines += [f"  help: {self.fix}"] if self.fix else []
        return list(map(printable, lines))

    def __str__(self) -> str:
        return f"{self.severity}[{self.code}]: " + "\n".join(self.lines())


class Fold(NamedTuple):
    """A finding that is shown, and those of its kind that it stands for."""

    finding: Finding
    repeats: list[Finding]

    @property
    def more(self) -> str:
        return f"and {len(self.repeats):,} more of this kind" if self.repeats else ""

    def __str__(self) -> str:
        return "\n  ".join(filter(None, (str(self.finding), self.more)))

    def to_dict(self) -> dict[str, Any]:
        keys = "code", "severity", "message", "where", "fix", "node", "value", "fixable"
        shown, *repeats = (
            {key: getattr(each, key) for key in keys} | {"excerpt": "\n".join(each.excerpt)}
            for each in (self.finding, *self.repeats)
        )
        return shown | {"repeats": repeats}


@dataclass(frozen=True, slots=True)
class Report:
    """All findings for one model, errors first."""

    findings: list[Finding]
    target: str = ""
    """What the model was checked for, such as `onnxruntime 1.17` or `esp32s3`."""
    caveats: tuple[str, ...] = field(default=(), kw_only=True)
    """What the check left out, so that the verdict does not cover it."""
    target_name: str = field(default="", kw_only=True)
    """The target as `--target` takes it, if one was given."""
    placement: NodePlacement | None = field(default=None, kw_only=True)
    """Where the nodes would run, for a target that is asked."""

    @property
    def verdict(self) -> str:
        """`error`, `warning` or `ok`."""
        found = {finding.severity for finding in self.findings}
        return next(
            (str(each) for each in (Severity.ERROR, Severity.WARNING) if each in found), "ok"
        )

    def folded(self, *, unfold: bool = False) -> list[Fold]:
        """The first few findings of each kind. The last of those stands for the rest."""
        if unfold:
            return [Fold(finding, []) for finding in self.findings]
        kinds: dict[tuple[str, Severity, str], list[Fold]] = {}
        for finding in self.findings:
            shown = kinds.setdefault((finding.code, finding.severity, finding.kind), [])
            if len(shown) < _SHOWN_OF_A_KIND:
                shown.append(Fold(finding, []))
            else:
                shown[-1].repeats.append(finding)
        return [fold for shown in kinds.values() for fold in shown]

    def to_dict(self, *, unfold: bool = False) -> dict[str, Any]:
        findings = [fold.to_dict() for fold in self.folded(unfold=unfold)]
        outcome = {"verdict": self.verdict, "target": self.target, "caveats": list(self.caveats)}
        placement = {"placement": self.placement.to_dict()} if self.placement else {}
        return outcome | placement | {"findings": findings}

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.folded())) or "ok"
