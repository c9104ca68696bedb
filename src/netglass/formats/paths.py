"""Arguments that have to be paths."""

from __future__ import annotations

import os
from pathlib import Path

from netglass.errors import UsageError
from netglass.formats.remote.urls import Url, is_url


def as_path(given: object, advice: str) -> Path:
    """For public functions, which are easily handed an open file or a model instead."""
    if not isinstance(given, str | os.PathLike):
        raise UsageError(f"expected a path, not a {type(given).__name__}", help=advice)
    if isinstance(given, str) and is_url(given):
        raise UsageError(f"{Url(given)} is a URL, and only a local path will do here")
    return Path(given)
