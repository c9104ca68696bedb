"""File names that are kept inside files. Runtimes take their UTF-8 bytes, whatever the locale."""

from __future__ import annotations

import os
import sys

_PATHS_ARE_UTF8 = sys.getfilesystemencoding() == "utf-8"


def local_name(stored: str) -> str:
    """The path by which this process reaches a file that a model or pack names."""
    return stored if _PATHS_ARE_UTF8 else os.fsdecode(stored.encode("utf-8", "surrogateescape"))


def stored_name(local: str) -> str:
    """What a model or pack must say to name that path."""
    return local if _PATHS_ARE_UTF8 else os.fsencode(local).decode("utf-8", "surrogateescape")
