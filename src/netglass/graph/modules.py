"""The modules of the source network that nodes came from, as their exporter named them."""

from __future__ import annotations

import itertools
import re
import sys
from collections.abc import Sequence, Set
from functools import lru_cache
from typing import TypeAlias

from netglass.graph.constants import is_constant
from netglass.graph.liveness import derived_from_weights
from netglass.graph.scope import Scope
from netglass.model.graph import Node
from netglass.model.model import Model
from netglass.model.walk import bodies, nodes_reading

Module: TypeAlias = tuple[str, ...]
"""Its names from the outermost in, as `("encoder", "layer.0")`."""

DEEPEST_MODULE = 16
_MOST_NEIGHBOURS = 4

_MODULES = "pkg.torch.onnx.name_scopes"
_NO_MODULE = "_empty_nn_module_stack_from_metadata_hook"  # On the nodes that PyTorch's passes add.


def module_of(node: Node) -> Module:
    """From a name such as `/encoder/layer.0/MatMul`, or from PyTorch's metadata."""
    if not (node.metadata and (modules := node.metadata.get(_MODULES))):
        path, _, own = node.name.rpartition("/")
        # onnxruntime adds to the name of a node that it fuses, as in `/a/MatMul/MatmulFusion/`.
        if not own and path.endswith("Fusion"):
            path = node.name.rsplit("/", 2)[0].rpartition("/")[0]
        return _module_at(path)
    # As ['', 'encoder', 'encoder.layer.0', 'linear']: each module's full name, then the node's.
    names = _names_in(modules.rsplit("'", 2)[0])
    if node.op_type == "Conv" and len(node.inputs) > 1 and len(names) > 1:
        # Once a batch norm is folded in, the Conv is credited to that. Its weight still tells.
        owner = node.inputs[1].removesuffix(".weight")
        if owner != node.inputs[1] and owner.rpartition(".")[0] == names[-1].rpartition(".")[0]:
            names = (*names[:-1], owner)
    return _module_within(names)


@lru_cache(maxsize=256)
def _names_in(listing: str) -> tuple[str, ...]:
    return tuple(re.findall(r"'([^']*)'", listing))


@lru_cache(maxsize=256)
def _module_within(names: tuple[str, ...]) -> Module:
    steps = (name.removeprefix(f"{outer}.") for outer, name in itertools.pairwise(["", *names]))
    return tuple(step for step in steps if step not in ("", _NO_MODULE))[:DEEPEST_MODULE]


@lru_cache(maxsize=256)
def _module_at(path: str) -> Module:
    return tuple(map(sys.intern, filter(None, path.split("/"))))[:DEEPEST_MODULE]


def modules_in(scope: Scope, derived: list[int] | None = None) -> list[Module]:
    """Each node's module. A caller who knows the nodes `derived` from weights may give them.

    One that is named outside the scheme, as `Slice_12`, is in the module that the nodes before and
    after it share. If it prepares a weight, it is in its first consumer's, and so is a Constant
    that has no other.
    """
    nodes = scope.nodes
    named = list(map(module_of, nodes))
    if not any(named):
        return named
    modules = _with_strays_placed(scope, named)
    for position in reversed(derived_from_weights(scope) if derived is None else derived):
        node = nodes[position]
        if consumers := scope.consumers.get(node.outputs[0]) if node.outputs else None:
            first = consumers[0]
            if not named[position] or (is_constant(node) and first == consumers[-1]):
                modules[position] = modules[first]
    return modules


def _with_strays_placed(scope: Scope, named: list[Module]) -> list[Module]:
    nodes = scope.nodes
    strays = [at for at, module in enumerate(named) if not module and not _is_at_root(nodes[at])]
    before: dict[int, list[Module]] = {at: [] for at in strays}
    after: dict[int, Module | None] = dict.fromkeys(strays)
    for at in strays:
        sources = (each for each in scope.predecessors(at) if not is_constant(nodes[each]))
        nearest = (module for each in sources for module in before.get(each, [named[each]]))
        before[at] = list(dict.fromkeys(nearest))[:_MOST_NEIGHBOURS]
    modules = list(named)
    for at in reversed(strays):
        consumers = (each for name in nodes[at].outputs for each in scope.consumers.get(name, ()))
        following = [x for each in consumers if (x := after.get(each, named[each])) is not None]
        if following:
            after[at] = shared = shared_module(following)
            choices = (shared_module([module, shared]) for module in before[at])
            is_named_for_it = shared and _mentions(nodes[at].name, shared)
            modules[at] = shared if is_named_for_it else max(choices, key=len, default=())
    return modules


def shared_module(modules: Sequence[Module]) -> Module:
    """The innermost that holds them all."""
    if len(modules) == 1:
        return modules[0]
    steps = itertools.takewhile(lambda names: len({*names}) == 1, zip(*modules, strict=False))
    return tuple(names[0] for names in steps)


def weight_modules(model: Model, names: Set[str]) -> dict[str, str]:
    """The module that uses each of some weights, unless the weight's name tells it.

    Exporters call a weight that they have transposed or folded `onnx::MatMul_837` or `val_27`.
    """
    users: dict[str, list[Module]] = {}
    stands_for = {name: name for name in names}
    for node in (node for body in bodies(model) for node in nodes_reading(body, stands_for.keys())):
        weights = [stands_for[name] for name in node.inputs if name in stands_for]
        if module := module_of(node):
            for weight in weights:
                users.setdefault(weight, []).append(module)
        elif len(weights) == len(node.inputs):  # It only prepares them, as by dequantising.
            stands_for.update(dict.fromkeys(node.outputs, weights[0]))
    shared = {name: shared_module(modules) for name, modules in users.items()}
    return {
        name: "/".join(module)
        for name, module in shared.items()
        if module and not _mentions(name, module)
    }


def _mentions(name: str, module: Module) -> bool:
    return f".{module[-1]}." in f".{name}.".replace("/", ".")


def _is_at_root(node: Node) -> bool:
    return node.name.startswith("/") or node.metadata.get(_MODULES, "").startswith("['',")
