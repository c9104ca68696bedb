"""Choosing one model from a file that holds several."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence

from netglass.errors import UsageError
from netglass.text import lines_of, quoted, suggestion


def choose_member(
    name: str, models: Sequence[str], wanted: str | None, *, also: Sequence[str] = ()
) -> str:
    """The member that `wanted` names, by path or by file name; with none, the only model."""
    if wanted is None:
        matches = list(models)
    else:
        members = dict.fromkeys([*models, *also])
        path = posixpath.normpath(wanted.replace("\\", "/"))
        matches = [path] if path in members else [m for m in members if m.endswith(f"/{path}")]
    if len(matches) == 1:
        return matches[0]
    if wanted is None or matches:
        message = f"{name} holds {len(matches):,} models"
        advice = "choose one with --member (member= in Python)"
    else:
        message = f"{name} has no member {quoted(wanted)}"
        advice = suggestion(wanted, [*models, *also]) or "choose one of those above"
    choices = matches or models or also
    raise UsageError(
        message, file=name, detail=lines_of(choices), help=advice, needs="member", members=choices
    )
