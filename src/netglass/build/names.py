"""Names that never clash, in the manner of PyTorch's exporter: `/encoder/MatMul_1`."""

from __future__ import annotations


class Series:
    """Gives out `base`, `base_1`, `base_2` and so on, remembering only how far each has come."""

    def __init__(self) -> None:
        self.claimed: set[str] = set()
        self._counts: dict[str, int] = {}

    def __contains__(self, name: str) -> bool:
        base, _, number = name.rpartition("_")
        is_number = number.isascii() and number.isdigit() and number[0] != "0" and len(number) < 20
        return name in self.claimed or (is_number and int(number) < self._counts.get(base, 0))

    def fresh(self, base: str) -> str:
        count = self._counts.get(base, 0)
        if not count and base not in self:
            self._counts[base] = 1
            self.claimed.add(base)
            return base
        count = count or 1
        while (name := f"{base}_{count}") in self.claimed:
            count += 1
        self._counts[base] = count + 1
        return name


class Names:
    """The names in a graph or function, and in all its subgraphs."""

    def __init__(self) -> None:
        self.scope = ""
        """The open scopes, as `/encoder/layer.0`."""
        self.nodes = Series()
        self.chosen = Series()
        """The names of inputs, weights and other values that are not named after their node."""
        self.renames: dict[str, str] = {}
        """Generated names that an output has replaced, and that nodes may still hold."""

    def is_generated(self, name: str) -> bool:
        node, marker, _ = name.rpartition("_output_")
        return bool(marker) and node in self.nodes and name not in self.chosen

    def scoped_weight(self, name: str) -> str:
        return f"{self.scope[1:].replace('/', '.')}.{name}" if self.scope else name
