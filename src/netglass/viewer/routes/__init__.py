"""What the page can ask. A route takes the workspace and the request's keys, and gives plain data.

`make generate` writes the page's types for requests and answers from these signatures.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import TypeVar

_Route = TypeVar("_Route", bound=Callable[..., object])
_ROUTES: dict[str, Callable[..., object]] = {}


def route(function: _Route) -> _Route:
    _ROUTES[function.__name__] = function
    return function


@cache
def all_routes() -> dict[str, Callable[..., object]]:
    """A route imports slow modules only when it is asked, not to delay the first picture."""
    for module in ("downloads", "edits", "files", "graph", "running", "searching", "tensors"):
        import_module(f"{__name__}.{module}")
    return _ROUTES
