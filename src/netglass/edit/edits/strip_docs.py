"""Removing doc strings and stack traces."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from netglass.edit.declarations import declarations
from netglass.edit.draft import Draft, Edit
from netglass.graph.dialect import dialect_of
from netglass.model.model import Model
from netglass.model.tensor import Tensor
from netglass.model.walk import dense_tensors, walk
from netglass.text import listing, plural


@dataclass(frozen=True)
class StripDocs(Edit):
    """Remove every doc string, and the stack traces that exporters leave in metadata."""

    def run(self, draft: Draft) -> None:
        counts = {"doc string": 0, "stack trace": 0}
        keeps_layouts = dialect_of(draft.model).is_compiled
        for part in _documented(draft.model):
            is_layout = keeps_layouts and isinstance(part, Tensor) and part.layout
            if part.doc_string and not is_layout:
                part.doc_string = ""
                counts["doc string"] += 1
            for key in [key for key in getattr(part, "metadata", ()) if _is_trace(key)]:
                del part.metadata[key]
                counts["stack trace"] += 1
        if found := [plural(count, noun) for noun, count in counts.items() if count]:
            draft.say(f"removed {listing(found)}")


def _is_trace(key: str) -> bool:
    return key.replace("_", "").lower().endswith("stacktrace")


def _documented(model: Model) -> Iterator[Any]:
    visits = walk(model, training=True)
    yield from (model, *dense_tensors(visits))
    for body, _ in visits:
        yield from (body, *declarations(body), *getattr(body, "attribute_defaults", ()))
        for node in body.nodes:
            yield from (node, *node.attributes)
