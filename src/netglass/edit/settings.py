"""Flags that are no edits of their own, and count wherever they stand among the steps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from netglass.edit.draft import Draft, Edit
from netglass.edit.lookup import name_list
from netglass.errors import UsageError


@dataclass(frozen=True)
class EditSetting(Edit):
    """Sets a field of every edit of one kind, or adds to it if it is a list."""

    flag: str
    owner_flag: str
    owner: type[Edit]
    field: str
    value: Sequence[str] | bool

    def run(self, draft: Draft) -> None:
        raise AssertionError("`with_settings_applied` hands it to its edit")

    def applied_to(self, edit: Any) -> Edit:
        value, former = self.value, getattr(edit, self.field)
        changed: Edit = replace(
            edit, **{self.field: value if isinstance(value, bool) else [*name_list(former), *value]}
        )
        return changed


@dataclass(frozen=True)
class SampleFile(Edit):
    """Inputs for the edits that measure, and for `verify`."""

    path: str
    is_local = True

    def run(self, draft: Draft) -> None:
        draft.samples.append(self.path)


def with_settings_applied(steps: list[Edit]) -> list[Edit]:
    edits = [each for each in steps if not isinstance(each, EditSetting)]
    for setting in (each for each in steps if isinstance(each, EditSetting)):
        if not any(isinstance(each, setting.owner) for each in edits):
            message = f"{setting.flag} belongs to {setting.owner_flag}"
            raise UsageError(message, help=f"add {setting.owner_flag}")
        edits = [setting.applied_to(e) if isinstance(e, setting.owner) else e for e in edits]
    return sorted(edits, key=lambda each: not isinstance(each, SampleFile))
