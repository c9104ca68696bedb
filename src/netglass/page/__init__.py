"""A diagram as the plain data that the page shows, whether a server sends it or a file holds it.

`page/static/types.js` declares the same shapes for the page.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from netglass.drawing.scene.items import Item

Data: TypeAlias = dict[str, Any]


def links(items: Iterable[Item]) -> list[Data]:
    return [{"id": item.id, "title": item.title} for item in dict.fromkeys(items)]


def filled(rows: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """The labelled rows that have something to say."""
    return [(label, text) for label, text in rows if text]
