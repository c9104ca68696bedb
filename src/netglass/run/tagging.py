"""Names by which a node can be found again in what onnxruntime says, fused or not."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count

from netglass.errors import RunError
from netglass.graph.scope import Scope, ScopeTree
from netglass.run.seeds import with_nodes

_TAG = re.compile(r"<node (\d+)>")


class Tags:
    """`model` is a copy in which each node is named by a number. It shares the weights."""

    def __init__(self, tree: ScopeTree) -> None:
        numbers = count()
        self.model = with_nodes(
            tree.model, lambda node: replace(node, name=f"<node {next(numbers)}>")
        )
        self._nodes: dict[str, tuple[Scope, int]] = {}
        for own, tagged in zip(tree.walk(), ScopeTree(self.model).walk(), strict=True):
            self._nodes.update((node.name, (own, at)) for at, node in enumerate(tagged.nodes))

    def nodes_in(self, text: str) -> Iterator[tuple[Scope, int]]:
        """Those that a kernel's name or a message mentions."""
        return (self._nodes[tag[0]] for tag in _TAG.finditer(text) if tag[0] in self._nodes)

    @contextmanager
    def restoring_errors(self) -> Iterator[None]:
        try:
            yield
        except RunError as error:
            error.detail = self.restored(error.detail)
            raise

    def restored(self, text: str) -> str:
        """A message with the nodes' own ids."""

        def node_id(tag: re.Match[str]) -> str:
            found = self._nodes.get(tag[0])
            return found[0].node_id(found[1]) if found else tag[0]

        return _TAG.sub(node_id, text)
