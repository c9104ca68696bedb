"""Metadata in which an exporter records where each part came from.

PyTorch writes five entries on every node, and they change with any line of the source.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TypeAlias

from netglass.compare.changes import Change
from netglass.text import plural

Metadata: TypeAlias = Mapping[str, str]


def _is_provenance(key: str) -> bool:
    return key.startswith("pkg.") or key == "namespace"


def without_provenance(metadata: Metadata) -> Metadata:
    return {key: text for key, text in metadata.items() if not _is_provenance(key)}


def _provenance(metadata: Metadata) -> Metadata:
    return {key: text for key, text in metadata.items() if _is_provenance(key)}


def provenance_changes(pairs: Iterable[tuple[Metadata, Metadata]]) -> Iterator[Change]:
    """One change for all the pairs, if any differs."""
    found = ((_provenance(old), _provenance(new)) for old, new in pairs if old != new)
    if differing := [(old, new) for old, new in found if old != new]:
        places = plural(len(differing), "place")
        sides = (places if any(side) else None for side in zip(*differing, strict=True))
        yield Change("exporter's metadata", "", *sides)
