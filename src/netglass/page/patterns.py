"""Patterns that a user wrote. One may never end, and `re` would hold up every thread meanwhile."""

from __future__ import annotations

import faulthandler
import re
from collections.abc import Collection

from netglass.errors import LimitError
from netglass.run.child import AbortedError, borrowed_child

_LEAST_SECONDS = 5
_SECONDS_PER_TEXT = 2e-5


def texts_that_fit(pattern: re.Pattern[str], texts: Collection[str]) -> set[str]:
    """It is tried in a child process, which is stopped if it takes too long."""
    seconds = _LEAST_SECONDS + _SECONDS_PER_TEXT * len(texts)
    try:
        with borrowed_child() as child:
            return child.call(_search, pattern, texts, seconds, seconds=seconds)
    except AbortedError:
        message = f"the pattern was stopped after {seconds:.0f} s"
        raise LimitError(message, help="write it without a repeat inside a repeat") from None


def _search(pattern: re.Pattern[str], texts: Collection[str], seconds: float) -> set[str]:
    # Should the parent end first, no thread of Python's could run to notice.
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        return set(filter(pattern.search, texts))
    finally:
        faulthandler.cancel_dump_traceback_later()
