"""The rules, by subject. Importing a module registers its rules, in the order of their findings."""

from __future__ import annotations

from importlib import import_module

from netglass.checks.registry import RULES, Rule
from netglass.targets.registry import TARGETS

_SUBJECTS = (
    *("files", "versions", "interface", "names", "order", "functions", "subgraphs"),
    *("operators", "attributes", "types", "kernels", "shapes", "baked", "stale", "declarations"),
    *("fusions", "tensors", "external", "values", "unused", "running"),
)

for _subject in _SUBJECTS:
    import_module(f"{__name__}.{_subject}")


def all_rules() -> dict[str, Rule]:
    """By code. Those of a target are imported only now, since they would slow every start."""
    for kind in TARGETS:
        if kind.rules:
            import_module(kind.rules)
    return RULES
