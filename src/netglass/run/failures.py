"""Whether onnxruntime loads and runs a model, and if not, at which node it fails."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from netglass.errors import RunError
from netglass.graph.scope import Scope, ScopeTree
from netglass.model.graph import Graph
from netglass.model.model import Model
from netglass.model.types import known_dim
from netglass.run.child import AbortedError
from netglass.run.feeds import FeedOptions, make_feeds, read_given, shapes_of
from netglass.run.runtime import LoadError
from netglass.run.session import Session
from netglass.run.stepping.stepwise import failing_node
from netglass.run.tagging import Tags

# Made-up lengths and sides are small, and many a sound model needs more.
_LARGER_SIZES = (224, 4096)
_SMALLEST_LENGTH = 4
_MOST_ELEMENTS = 1 << 24


class RunFailure(NamedTuple):
    error: RunError
    node: tuple[Scope, int] | None
    has_made_up_sizes: bool = False
    is_of_optimizer: bool = False
    """Whether the model runs once the optimiser is off."""


def find_failure(tree: ScopeTree, options: FeedOptions) -> RunFailure | None:
    """With onnxruntime's default options. None if the model runs at any size that is tried."""
    tags = Tags(tree)
    given = read_given(options.given)
    feeds = make_feeds(tree.model, **options._replace(given=given)._asdict())
    larger = list(_larger_feeds(tree.model, feeds, options._replace(given=given)))
    if (error := _error(tags.model, [feeds, *larger], optimize=True)) is None:
        return None
    mentioned = list(tags.nodes_in(error.detail))
    node = mentioned[-1] if mentioned else None
    error.detail = tags.restored(error.detail)
    if isinstance(error, AbortedError) and error.timed_out:
        loops = [(s, at) for s in tree.walk() for at, n in enumerate(s.nodes) if n.op == "Loop"]
        return RunFailure(error, loops[0] if len(loops) == 1 else _stepped(tree, feeds))
    if _error(tags.model, [feeds], optimize=False) is None:
        return RunFailure(error, node, is_of_optimizer=True)
    has_made_up_sizes = bool(larger) and not isinstance(error, LoadError)
    return RunFailure(error, node or _stepped(tree, feeds), has_made_up_sizes)


def _error(model: Model, attempts: list[dict[str, Any]], *, optimize: bool) -> RunError | None:
    """That of the first attempt, if all fail."""
    errors = []
    try:
        with Session(model, optimize=optimize) as session:
            for feeds in attempts:
                try:
                    session.run(feeds)
                    return None
                except AbortedError:
                    raise
                except RunError as error:
                    errors.append(error)
    except RunError as error:
        errors.append(error)
    return errors[0]


def _stepped(tree: ScopeTree, feeds: Mapping[str, Any]) -> tuple[Scope, int] | None:
    address = failing_node(tree.model, feeds)
    if address is None or address.position is None:
        return None
    return next(each for each in tree.walk() if each.address == address.parent), address.position


def _larger_feeds(
    model: Model, feeds: Mapping[str, Any], options: FeedOptions
) -> Iterator[dict[str, Any]]:
    """With each made-up length or side set to a larger size. Only signals get the largest."""
    fed, chosen = shapes_of(feeds), {*read_given(options.given), *(options.shapes or ())}
    declared = {
        value.name: getattr(value.type, "shape", None) or ()
        for value in (model.graph or Graph()).required_inputs
        if value.name in fed
    }
    fixed = {*(options.dims or ()), *(dim for name in chosen for dim in declared.get(name, ()))}
    axes = [
        (name, axis)
        for name, dims in declared.items()
        for axis, dim in enumerate(dims)
        if name not in chosen and not isinstance(known_dim(dim), int)
        if (not dim or dim not in fixed) and fed[name][axis] >= _SMALLEST_LENGTH
    ]
    are_signals = all(len(fed[name]) < 4 and feeds[name].dtype.kind == "f" for name, _ in axes)
    for size in _LARGER_SIZES[: 2 if are_signals else 1] if axes else ():
        shapes = {name: list(shape) for name, shape in fed.items()}
        for name, axis in axes:
            shapes[name][axis] = max(size, 2 * fed[name][axis])
        if all(math.prod(shape) <= _MOST_ELEMENTS for shape in shapes.values()):
            yield make_feeds(model, given=options.given, shapes=shapes, seed=options.seed)
