"""Explaining a binary ONNX file that can't be read: what happened to it, and where."""

from __future__ import annotations

from netglass.errors import DecodeError, NetglassError
from netglass.formats.onnx.schema import Message
from netglass.limits import MAX_NESTING
from netglass.text import plural
from netglass.wire.errors import FETCH_AGAIN, LengthPastEndError, TruncatedError, WireError
from netglass.wire.sources import Source
from netglass.wire.varint import MAX_VARINT_BYTES, decode_varint
from netglass.wire.windows import SourceCursor

_SAMPLE_BYTES = 1 << 16
_COPY_AS_BINARY = (
    "fetch or copy it again in binary mode; in Git, add `*.onnx binary` to .gitattributes"
)


def explain(error: DecodeError, source: Source, name: str, root: Message) -> NetglassError:
    """The error to show for one that reading `source` as a `root` raised."""
    if mangled := text_mode_damage(source, name):
        return mangled
    if isinstance(error, TruncatedError) and not error.where:
        return _cut_short(source, name, root)
    if source.size > 64 and not any(source.read(source.size - 64, 64)):
        message, advice = f"{name} is incomplete: it ends in zeros", FETCH_AGAIN
    else:
        message, advice = f"{name} is damaged", "fetch the file again, or export the model again"
    return DecodeError(
        message,
        file=name,
        where=error.where,
        offset=error.offset,
        detail=f"read as binary ONNX, {error.message}",
        help=advice,
    )


def text_mode_damage(source: Source, name: str) -> DecodeError | None:
    """An error if the file starts as a model does, but was handled as text."""
    sample = source.read(0, _SAMPLE_BYTES)
    if sample.startswith((b"\xff\xfe\x08\x00", b"\xef\xbb\xbf\x08")):
        cause = "it was re-encoded as text, as PowerShell's > does"
    elif not sample.startswith(b"\x08"):
        return None
    elif sample.count(b"\n") == sample.count(b"\r\n") > 1:
        cause = "its line endings were converted: a carriage return precedes every line feed"
    elif sample.count("\N{REPLACEMENT CHARACTER}".encode()) > 1:
        cause = "it was decoded as UTF-8 text, which replaced many of its bytes"
    else:
        return None
    return DecodeError(
        f"{name} was damaged by a transfer in text mode",
        file=name,
        detail=cause,
        help=_COPY_AS_BINARY,
    )


def _cut_short(source: Source, name: str, root: Message) -> DecodeError:
    """Follow the fields that run past the end down to the innermost."""
    cursor, path = SourceCursor(source), list[str]()
    message: Message | None = root
    position, cut = 0, None
    while message is not None and len(path) < 3 * MAX_NESTING:
        found = _last_field(cursor, position)
        if found is None:
            break
        cut, tag, index = found
        if (field := message.by_tag.get(tag)) is None:
            break
        path.append(f"{field.name}[{index}]" if field.repeated and field.message else field.name)
        message = field.message if isinstance(cut, LengthPastEndError) else None
        position = cut.offset or 0
    assert cut is not None
    verb = "remains" if cut.remaining == 1 else "remain"
    return DecodeError(
        f"{name} is cut short",
        file=name,
        where=".".join(path),
        offset=cut.offset,
        detail=f"it needs {plural(cut.needed, 'byte')} and {cut.remaining:,} {verb}",
        help=FETCH_AGAIN,
    )


def _last_field(cursor: SourceCursor, position: int) -> tuple[TruncatedError, int, int] | None:
    """The field that the end of the file cuts: its error, its tag and how many such precede it."""
    counts: dict[int, int] = {}
    while position < cursor.source.size:
        try:
            tag, _, _, position = cursor.header(position, cursor.source.size)
        except TruncatedError as error:
            tag = decode_varint(cursor.take(position, position + MAX_VARINT_BYTES - 1) + b"\0")[0]
            return error, tag, counts.get(tag, 0)
        except WireError:
            return None
        counts[tag] = counts.get(tag, 0) + 1
    return None
