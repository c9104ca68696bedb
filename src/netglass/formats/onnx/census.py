"""Counting a file's nodes without making them, to refuse too many before they fill the memory."""

from __future__ import annotations

from contextlib import suppress

from netglass.errors import NetglassError
from netglass.formats.onnx.fast_split import LONGEST_SKIPPED_BYTES, skip_fields
from netglass.formats.onnx.messages import ATTRIBUTE, FUNCTION, GRAPH, MODEL, NODE
from netglass.formats.onnx.schema import Message
from netglass.wire.sources import Source
from netglass.wire.windows import SourceCursor

_HOLDERS = {GRAPH, FUNCTION, NODE, ATTRIBUTE, MODEL["training_info"].kind}


def has_more_nodes(source: Source, root: Message, most: int) -> bool:
    """True only if that is sure. Damage, and the few nodes in small subgraphs, go unseen."""
    cursor, count = SourceCursor(source), 0
    pending = [(root, 0, source.size)] if source.size > 2 * most else []
    with suppress(NetglassError):
        while pending and count <= most:
            message, position, end = pending.pop()
            while position < end and count <= most:
                tag, size, start, position = cursor.header(position, end)
                field = message.by_tag.get(tag)
                if field is None or field.message is None:
                    continue
                if field.message in _HOLDERS and size > LONGEST_SKIPPED_BYTES:
                    pending.append((field.message, start, position))
                limit = min(end - cursor.base, len(cursor.window))
                skipped, at = skip_fields(cursor.window, tag, position - cursor.base, limit)
                position = cursor.base + at
                if field.message is NODE:
                    count += 1 + skipped
    return count > most
