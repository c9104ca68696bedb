"""What is measured, and against whom. Each module of this package lists its `SUITES`."""

from __future__ import annotations

import pkgutil
from importlib import import_module

from benchmarks.suite import Suite


def all_suites() -> list[Suite]:
    modules = (import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))
    return [suite for module in modules for suite in module.SUITES]
