"""What nodes are called, and the scopes that their names put them in."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Sequence

from netglass.analysis.prepared import weight_nodes
from netglass.model.graph import Body, Node
from netglass.model.model import Model
from netglass.model.walk import bodies

DEEPEST_SCOPE = 16

_MODULES = "pkg.torch.onnx.name_scopes"
_NO_MODULE = "_empty_nn_module_stack_from_metadata_hook"  # On the nodes that PyTorch's passes add.


def node_name_uses(model: Model) -> Counter[str]:
    return Counter(node.name for body in bodies(model) for node in body.nodes)


def node_id(node: Node, path: str, uses: Counter[str]) -> str:
    """Its name if no other node has it, and else its path."""
    return node.name if node.name and uses[node.name] == 1 else path


def node_ids(body: Body, path: str, uses: Counter[str]) -> list[str]:
    return [node_id(node, f"{path}.node[{at}]", uses) for at, node in enumerate(body.nodes)]


def scope_of(node: Node) -> tuple[str, ...]:
    """`("encoder", "layer.0")` for `/encoder/layer.0/MatMul`, or from PyTorch's metadata."""
    if modules := node.metadata.get(_MODULES):
        # As ['', 'encoder', 'encoder.layer.0', 'linear']: each module's full name, then the node's.
        names = re.findall(r"'([^']*)'", modules)[:-1]
        steps = (
            name.removeprefix(f"{outer}.") for outer, name in zip(["", *names], names, strict=False)
        )
        return tuple(step for step in steps if step not in ("", _NO_MODULE))
    return tuple(filter(None, node.name.split("/")[:-1]))


def scopes_in(body: Body) -> list[tuple[str, ...]]:
    """As `scopes_of`, but a node without a scope that gives a weight is in its first reader's."""
    scopes = scopes_of(body.nodes)
    if strays := [
        position for position in weight_nodes(body) if not scope_of(body.nodes[position])
    ]:
        last_first = reversed(list(enumerate(body.nodes)))
        readers = {name: position for position, node in last_first for name in node.inputs}
        for position in reversed(strays):
            for name in body.nodes[position].outputs[:1]:
                scopes[position] = scopes[readers.get(name, position)]
    return scopes


def _is_at_root(node: Node) -> bool:
    return node.name.startswith("/") or node.metadata.get(_MODULES, "").startswith("['',")


def scopes_of(nodes: Sequence[Node]) -> list[tuple[str, ...]]:
    """Each node's scope. One named outside the scheme, as `Slice_12`, is in its neighbours'."""
    scopes = [scope_of(node) for node in nodes]
    placed = [at for at, node in enumerate(nodes) if scopes[at] or _is_at_root(node)]
    for before, after in itertools.pairwise(placed):
        if after - before > 1:
            pairs = zip(scopes[before], scopes[after], strict=False)
            shared = sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))
            scopes[before + 1 : after] = [scopes[before][:shared]] * (after - before - 1)
    return scopes
