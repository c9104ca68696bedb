"""Flags that are no edits of their own, and say how others are made."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from netglass.edit.draft import Draft, Edit
from netglass.edit.lookup import name_list
from netglass.errors import UsageError


@dataclass(frozen=True)
class EditSetting(Edit):
    """Sets a field of every edit of one kind, or adds to it if it is a list."""

    flag: str
    owner_flags: str
    owner: type[Edit]
    field: str
    value: Sequence[object] | bool
    is_for_nearest: bool = False
    """Whether it is only for the last such edit before it, or if there is none, the first."""

    def run(self, draft: Draft) -> None:
        raise AssertionError("`with_settings_applied` hands it to its edit")

    def applied_to(self, edit: Any) -> Edit:
        value, former = self.value, getattr(edit, self.field)
        if not isinstance(value, bool):
            value = [
                *(former.items() if isinstance(former, Mapping) else name_list(former)),
                *value,
            ]
        changed: Edit = replace(edit, **{self.field: value})
        return changed


@dataclass(frozen=True)
class SampleFile(Edit):
    """Inputs for the edits that measure, and for `verify`."""

    path: str
    is_local = True

    def run(self, draft: Draft) -> None:
        draft.samples.append(self.path)


def with_settings_applied(steps: list[Edit]) -> list[Edit]:
    edits = {at: each for at, each in enumerate(steps) if not isinstance(each, EditSetting)}
    for place, setting in enumerate(steps):
        if not isinstance(setting, EditSetting):
            continue
        owners = [at for at, each in edits.items() if isinstance(each, setting.owner)]
        if not owners:
            message = f"{setting.flag} belongs to {setting.owner_flags}"
            raise UsageError(message, help=f"add {setting.owner_flags}")
        if setting.is_for_nearest:
            owners = [max((at for at in owners if at < place), default=owners[0])]
        edits.update((at, setting.applied_to(edits[at])) for at in owners)
    return sorted(edits.values(), key=lambda each: not isinstance(each, SampleFile))
