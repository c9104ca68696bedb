"""Arguments that have to be paths."""

from __future__ import annotations

import os
from pathlib import Path

from netglass.errors import UsageError


def as_path(given: object, advice: str) -> Path:
    """For public functions, which are easily handed an open file or a model instead."""
    if not isinstance(given, str | os.PathLike):
        raise UsageError(f"expected a path, not a {type(given).__name__}", help=advice)
    return Path(given)
