"""One model, as the page names it in every request."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from netglass.viewer.documents import Document, Revision
from netglass.viewer.payloads import VersionId

if TYPE_CHECKING:
    from netglass.checks.findings import Finding
    from netglass.edit.steps import Step
    from netglass.viewer.landmarks import Landmark


class Intent(NamedTuple):
    """An edit as the user meant it, whatever its nodes are called in one model or another."""

    flag: str
    nodes: Sequence[Landmark]
    parts: Sequence[str]
    settings: Sequence[Step]
    """The flags that only configure it."""
    target: str | None
    force: bool
    dims: Mapping[str, int]
    shapes: Mapping[str, Sequence[int]]
    """The sizes that were set in the page, for a target that needs fixed ones."""


class Amendment(NamedTuple):
    """An edit as it was made."""

    intent: Intent
    steps: list[Step]
    changes: list[str]
    findings: list[Finding]


class Version(NamedTuple):
    """A document at one revision, after some edits. None of that ever changes."""

    id: VersionId
    revision: Revision
    base: VersionId
    """The same revision without edits."""
    edits: tuple[Amendment, ...] = ()
    previous: VersionId | None = None
    """Where Undo leads."""

    @property
    def document(self) -> Document:
        return self.revision.document
