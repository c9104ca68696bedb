"""Telling a URL from a path, and showing one without its secrets."""

from __future__ import annotations

import re
from typing import Self

_SCHEME = r"(?:[\w+.-]+::)*[A-Za-z][\w+.-]+://"


class Url(str):
    """A URL as it may be shown: without a password or a query, either of which can be a token."""

    whole: str

    def __new__(cls, whole: str) -> Self:
        if isinstance(whole, cls):
            return whole
        # In hf://OWNER/REPO@REVISION, the @ comes after a slash.
        shown = re.sub(r"://[^/]*@", "://", re.sub(r"[?#].*", "", whole, flags=re.DOTALL))
        url = super().__new__(cls, shown)
        url.whole = whole
        return url

    def __eq__(self, other: object) -> bool:
        return self.whole == other.whole if isinstance(other, Url) else str(self) == other

    __hash__ = str.__hash__


def is_url(name: str) -> bool:
    return re.match(_SCHEME, name) is not None
