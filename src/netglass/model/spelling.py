"""What a file said beyond its meaning, kept so that saving gives the same bytes."""

from __future__ import annotations

from typing import Any, NamedTuple


class Spelling(NamedTuple):
    """How one message was written, where that differs from how netglass would write it.

    Fields go by their names in the file format. Most messages have no spelling at all.
    """

    explicit: frozenset[str] = frozenset()
    """Fields written although they held their default."""
    omitted: frozenset[str] = frozenset()
    """Fields left out that are usually written even at their default."""
    repacked: frozenset[str] = frozenset()
    """Lists of numbers that were packed against the schema, or unpacked against it."""
    order: tuple[int | bytes, ...] = ()
    """Field numbers and whole unknown fields, if any was unknown or out of order."""
    extra: tuple[tuple[str, Any], ...] = ()
    """Fields whose content the model has no place for, such as a metadata key given twice."""
