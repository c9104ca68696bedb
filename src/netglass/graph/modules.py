"""The modules of the source network that nodes came from, as their exporter named them."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from typing import TypeAlias

from netglass.graph.liveness import derived_from_weights
from netglass.graph.scope import Scope
from netglass.model.graph import Node

Module: TypeAlias = tuple[str, ...]
"""Its names from the outermost in, as `("encoder", "layer.0")`."""

DEEPEST_MODULE = 16

_MODULES = "pkg.torch.onnx.name_scopes"
_NO_MODULE = "_empty_nn_module_stack_from_metadata_hook"  # On the nodes that PyTorch's passes add.


def module_of(node: Node) -> Module:
    """From a name such as `/encoder/layer.0/MatMul`, or from PyTorch's metadata."""
    if modules := node.metadata.get(_MODULES):
        # As ['', 'encoder', 'encoder.layer.0', 'linear']: each module's full name, then the node's.
        names = re.findall(r"'([^']*)'", modules)[:-1]
        steps = (
            name.removeprefix(f"{outer}.") for outer, name in zip(["", *names], names, strict=False)
        )
        return tuple(step for step in steps if step not in ("", _NO_MODULE))
    return tuple(filter(None, node.name.split("/")[:-1]))


def modules_of(nodes: Sequence[Node]) -> list[Module]:
    """Each node's module. One named outside the scheme, as `Slice_12`, is in its neighbours'."""
    modules = [module_of(node) for node in nodes]
    placed = [at for at, node in enumerate(nodes) if modules[at] or _is_at_root(node)]
    for before, after in itertools.pairwise(placed):
        if after - before > 1:
            pairs = zip(modules[before], modules[after], strict=False)
            shared = sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))
            modules[before + 1 : after] = [modules[before][:shared]] * (after - before - 1)
    return modules


def modules_in(scope: Scope) -> list[Module]:
    """As `modules_of`, but a node without one that prepares a weight is in its first consumer's."""
    modules = modules_of(scope.nodes)
    for position in reversed(derived_from_weights(scope)):
        node = scope.nodes[position]
        if node.outputs and not module_of(node):
            modules[position] = modules[min(scope.consumers.get(node.outputs[0]) or [position])]
    return modules


def _is_at_root(node: Node) -> bool:
    return node.name.startswith("/") or node.metadata.get(_MODULES, "").startswith("['',")
