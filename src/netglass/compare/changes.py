"""The records that a comparison is made of."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from typing import Any, NamedTuple

from netglass.model.types import TensorType
from netglass.run.distance import Distance, figures
from netglass.text import printable

ADDED, REMOVED, CHANGED = "added", "removed", "changed"
DEQUANTISED, OTHER_LAYOUT = "dequantised", "another layout"

_LONGEST_VALUE = 100


class Change(NamedTuple):
    """One fact that differs, such as `attribute`, `axis`, `1`, `2`. None stands for absent."""

    what: str
    name: str
    before: str | None
    after: str | None
    pattern: Hashable = None
    """Equal for changes that can be told together though their texts differ."""

    @property
    def kind(self) -> str:
        return ADDED if self.before is None else REMOVED if self.after is None else CHANGED

    @property
    def subject(self) -> str:
        return printable(f"{self.what} {self.name}".strip())

    def to_dict(self) -> dict[str, Any]:
        sides = {"before": self.before, "after": self.after}
        return {"kind": self.kind, "what": self.what, "name": self.name, **sides}

    def __str__(self) -> str:
        if self.before is None or self.after is None or self.before == self.after:
            value, told = _cut(self.after or self.before or ""), f"{self.subject} {self.kind}"
            return f"{told}: {value}" if value else told
        return f"{self.subject}: {_cut(self.before)} -> {_cut(self.after)}"


def _cut(text: str) -> str:
    # Names are printed whole, and have no spaces to speak of; prose may run to pages.
    is_prose = len(text) > _LONGEST_VALUE and text.count(" ") > 4
    return printable(f"{text[:_LONGEST_VALUE]}..." if is_prose else text)


def entry_changes(
    what: str, before: Mapping[str, Any], after: Mapping[str, Any]
) -> Iterator[Change]:
    for name in {**before, **after}:
        if before.get(name) != after.get(name):
            texts = (str(side[name]) if name in side else None for side in (before, after))
            yield Change(what, name, *texts)


def field_change(what: str, before: object, after: object, name: str = "") -> Iterator[Change]:
    """An empty field is an absent one."""
    if before != after:
        yield Change(what, name, str(before) if before else None, str(after) if after else None)


class NodeChange(NamedTuple):
    name: str
    """Its id in the second model, or in the first if it was removed."""
    op: str
    details: tuple[Change, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "op": self.op, "details": [d.to_dict() for d in self.details]}


class WeightChange(NamedTuple):
    name: str
    """In the first model."""
    twin: str
    """Its name in the second."""
    before: TensorType
    after: TensorType
    distance: Distance | None
    """None if the values were not read, or the shapes don't correspond."""
    notes: tuple[str, ...] = ()
    """What was done to compare them: `dequantised`, `transposed`, `another layout`."""
    module: str = ""
    """Where it is used, if its name does not say."""

    @property
    def max_abs(self) -> float | None:
        return self.distance.max_abs if self.distance else None

    @property
    def cosine(self) -> float | None:
        return self.distance.cosine if self.distance else None

    @property
    def snr_db(self) -> float | None:
        return self.distance.snr_db if self.distance else None

    def to_dict(self) -> dict[str, Any]:
        types = {"before": str(self.before), "after": str(self.after)}
        names = {"name": self.name, "twin": self.twin, "module": self.module or None}
        return {**names, **figures(self.distance), **types, "notes": list(self.notes)}
