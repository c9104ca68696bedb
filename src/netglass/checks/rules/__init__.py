"""The rules, by subject. Importing this package registers them."""

from netglass.checks.rules import interface, names, order

__all__ = ["interface", "names", "order"]
