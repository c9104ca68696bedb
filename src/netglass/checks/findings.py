"""What checking gives."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from netglass.text import printable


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

    def __str__(self) -> str:
        lines = f"{self.severity}[{self.code}]: {self.message}", f"  --> {self.where}"
        return "\n".join(map(printable, (*lines, f"  help: {self.fix}")))


@dataclass(frozen=True, slots=True)
class Report:
    """All findings for one model, errors first."""

    findings: list[Finding]

    @property
    def verdict(self) -> str:
        """`error`, `warning` or `ok`."""
        found = {finding.severity for finding in self.findings}
        return next(
            (str(each) for each in (Severity.ERROR, Severity.WARNING) if each in found), "ok"
        )

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.findings)) or "ok"
