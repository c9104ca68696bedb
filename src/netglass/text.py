"""Words and numbers for people: safe names, sizes, counts and lists."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

_SHORT_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t"}
# surrogateescape stores the byte 0xNN that is not UTF-8 as the code point U+DCNN.
_STRAY_BYTES = {0xDC00 + byte: f"\\x{byte:02x}" for byte in range(0x80, 0x100)}


def unicode_safe(text: str) -> str:
    """Spell out the bytes that were not UTF-8, so that any encoder accepts the text."""
    return text if text.isascii() else text.translate(_STRAY_BYTES)


def decode_text(data: bytes) -> str:
    """A text file in any of Unicode's encodings. In UTF-8, stray bytes are kept."""
    import json

    encoding = json.detect_encoding(data)
    return data.decode(encoding, "surrogateescape" if "8" in encoding else "replace")


def printable(text: str) -> str:
    """Escape all that a terminal would act on or hide, so text from a model stays text."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else _escape(char) for char in unicode_safe(text))


def _escape(char: str) -> str:
    return _SHORT_ESCAPES.get(char) or char.encode("unicode_escape").decode()


def quoted(name: str) -> str:
    return f"'{printable(name)}'"


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def listing(items: Sequence[str], *, most: int = 5, last: str = "and") -> str:
    """Join as in a sentence: `a, b and c`, or `a, b and 7 more`."""
    if len(items) > most:
        return f"{', '.join(items[:most])} and {len(items) - most:,} more"
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} {last} {items[-1]}"


def lines_of(items: Sequence[str], *, most: int = 10) -> str:
    """An item on each line, for the detail of an error."""
    more = [f"and {len(items) - most:,} more"] if len(items) > most else []
    return "\n".join([*map(printable, items[:most]), *more])


def suggestion(name: str, known: Iterable[str]) -> str:
    """`did you mean 'x'?` for the known names nearest to `name`, or nothing."""
    import difflib

    by_lower_case = {candidate.lower(): candidate for candidate in known}
    wanted = name.lower()
    if wanted in by_lower_case:
        near = [wanted]
    else:
        near = difflib.get_close_matches(wanted, by_lower_case, n=3)
        near = near or [candidate for candidate in by_lower_case if wanted in candidate][:3]
    names = [quoted(by_lower_case[candidate]) for candidate in near]
    return f"did you mean {listing(names, last='or')}?" if names else ""


def non_finite_name(value: float) -> str:
    return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"


def human_bytes(size: int) -> str:
    """Three figures and a binary unit: `86.2 MiB`."""
    return _scaled(size, 1024, ("B", "KiB", "MiB", "GiB", "TiB", "PiB"))


def human_count(count: int) -> str:
    """Exact up to 9,999, then three figures and a unit: `22.6 M`."""
    return f"{count:,}" if count < 10_000 else _scaled(count, 1000, ("", "k", "M", "G", "T", "P"))


def human_time(microseconds: float) -> str:
    """Three figures and a unit: `1.25 ms`."""
    return (
        _scaled(round(microseconds), 1000, ("µs", "ms", "s"))
        if microseconds < 1e9
        else f"{microseconds / 1e6:,.0f} s"
    )


def _scaled(number: int, step: int, units: Sequence[str]) -> str:
    if number < step:
        return f"{number} {units[0]}"
    if number >= step ** len(units):  # Dims from a file can multiply past a float's range.
        return f"over {step:,} {units[-1]}"
    value, power = number / step, 1
    while value >= 999.5 and power < len(units) - 1:
        value, power = value / step, power + 1
    decimals = 2 if value < 9.995 else 1 if value < 99.95 else 0
    return f"{value:.{decimals}f} {units[power]}"
