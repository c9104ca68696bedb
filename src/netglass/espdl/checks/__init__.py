"""The rules for Espressif's chips. Importing a module registers its rules, in this order."""

from importlib import import_module

_SUBJECTS = "operators limits ignored storage layout sharing exponents chips memory"

for _subject in _SUBJECTS.split():
    import_module(f"{__name__}.{_subject}")
