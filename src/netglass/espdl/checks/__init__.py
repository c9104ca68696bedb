"""The rules for Espressif's chips. Importing a module registers its rules, in this order."""

from importlib import import_module

for _subject in ("operators", "limits", "ignored", "storage", "exponents", "chips", "memory"):
    import_module(f"{__name__}.{_subject}")
