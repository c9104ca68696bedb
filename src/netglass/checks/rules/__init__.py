"""The rules, by subject. Importing a module registers its rules, in the order of their findings."""

from __future__ import annotations

from importlib import import_module

from netglass.checks.registry import RULES, Rule

_SUBJECTS = (
    *("files", "versions", "interface", "names", "order", "functions", "subgraphs"),
    *("operators", "attributes", "types", "kernels", "shapes", "declarations"),
    *("tensors", "external", "values", "unused"),
)
_FOR_CHIPS = ("operators", "limits", "ignored", "storage", "exponents", "chips", "memory")

for _subject in _SUBJECTS:
    import_module(f"{__name__}.{_subject}")


def all_rules() -> dict[str, Rule]:
    """By code. Those for chips are imported only now, since they would slow every start."""
    for subject in _FOR_CHIPS:
        import_module(f"{__name__}.espdl.{subject}")
    return RULES
