"""What nodes are called, and the scopes that their names put them in."""

from __future__ import annotations

import re
from collections import Counter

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
