"""The rules, by subject. Importing this package registers them, in the order of their findings."""

from importlib import import_module

_SUBJECTS = (
    *("files", "versions", "interface", "names", "order", "functions", "subgraphs"),
    *("operators", "attributes", "types", "kernels", "shapes", "declarations"),
    *("tensors", "external", "values", "unused"),
    *("espdl.operators", "espdl.limits", "espdl.ignored", "espdl.storage"),
    *("espdl.exponents", "espdl.chips", "espdl.memory"),
)

for _subject in _SUBJECTS:
    import_module(f"{__name__}.{_subject}")
