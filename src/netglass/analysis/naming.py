"""What nodes are called, and the scopes that their names put them in."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Sequence

from netglass.model.graph import Body, Node


def node_ids(body: Body, path: str = "graph") -> list[str]:
    """Each node's name if that is unique, and else its path."""
    uses = Counter(node.name for node in body.nodes)
    return [
        node.name if node.name and uses[node.name] == 1 else f"{path}.node[{position}]"
        for position, node in enumerate(body.nodes)
    ]


def scope_of(node: Node) -> tuple[str, ...]:
    """`("encoder", "layer.0")` for `/encoder/layer.0/MatMul`, or from PyTorch's metadata."""
    if modules := node.metadata.get("pkg.torch.onnx.name_scopes"):
        # As ['', 'encoder', 'encoder.layer.0', 'linear']: each module's full name, then the node's.
        names = re.findall(r"'([^']*)'", modules)[:-1]
        steps = (
            name.removeprefix(f"{outer}.") for outer, name in zip(["", *names], names, strict=False)
        )
        return tuple(filter(None, steps))
    return tuple(filter(None, node.name.split("/")[:-1]))


def scopes_of(nodes: Sequence[Node]) -> list[tuple[str, ...]]:
    """Each node's scope. One named outside the scheme, as `Slice_12`, is in its neighbours'."""
    scopes = [scope_of(node) for node in nodes]
    placed = [at for at, node in enumerate(nodes) if scopes[at] or node.name.startswith("/")]
    for before, after in itertools.pairwise(placed):
        if after - before > 1:
            pairs = zip(scopes[before], scopes[after], strict=False)
            shared = sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))
            scopes[before + 1 : after] = [scopes[before][:shared]] * (after - before - 1)
    return scopes
