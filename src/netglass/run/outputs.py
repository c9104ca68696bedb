"""`ng.run`: one run of a model, and what came out."""

from __future__ import annotations

import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from netglass.errors import RunError, UsageError
from netglass.graph.scope import Scope, ScopeTree
from netglass.model.arrays import widened
from netglass.model.dtypes import DType
from netglass.model.model import Model, checked
from netglass.run.child import time_limit
from netglass.run.comparator import arrays_in
from netglass.run.feeds import Given, make_feeds, shapes_of
from netglass.run.session import Session, exposing
from netglass.text import listing, quoted, suggestion
from netglass.wire.atomic import replacing
from netglass.wire.reads import InputFile


class ValueSummary(NamedTuple):
    """For a sequence or a map, the figures are over all its items."""

    name: str
    dtype: str | None
    shape: list[int] | None
    """None unless it is a tensor."""
    items: int | None
    """None if it is one."""
    min: float | None
    """Of the finite numbers, as are `max` and `mean`."""
    max: float | None
    mean: float | None
    nan: int
    inf: int


class RunOutputs(Mapping[str, Any]):
    """The outputs by name, then the inner values that were asked for."""

    def __init__(self, values: dict[str, Any], inputs: dict[str, Any], provider: str) -> None:
        self._values = values
        self.inputs = inputs
        """What the model was fed."""
        self.provider = provider

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"<RunOutputs: {listing(list(self))}>"

    def summaries(self) -> list[ValueSummary]:
        return [summarize_value(name, value) for name, value in self.items()]

    def to_dict(self) -> dict[str, Any]:
        return {
            "provider": self.provider,
            "inputs": {name: list(shape) for name, shape in shapes_of(self.inputs).items()},
            "outputs": [each._asdict() for each in self.summaries()],
        }

    def save(self, path: str | PathLike[str], *, sources: Iterable[InputFile] = ()) -> None:
        """As .npz. An item of a sequence is called `name/0`, and of a map `name/key`."""
        with replacing(Path(path), sources) as file, zipfile.ZipFile(file, "w") as archive:
            for name, array in (each for item in self.items() for each in _flattened(*item)):
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)


def run(
    model: Model,
    inputs: Given | None = None,
    *,
    values: str | Iterable[str] = (),
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    seed: int = 0,
    provider: str | None = None,
    target: str | None = None,
    timeout: float | None = None,
) -> RunOutputs:
    """Run a model once in onnxruntime. Inputs that are not given are made up, from `seed`.

    `values` names inner values to give too, or nodes for their results. An ESP-DL model runs with
    the arithmetic of the chip `target`, and takes and gives the integers that the chip would.
    """
    tree = ScopeTree(checked(model))
    if model.graph is None:
        raise UsageError("the model has no graph to run", help="export it again")
    if target and not tree.dialect.is_compiled:
        raise UsageError("--target names the chip of an ESP-DL model", help="see --provider")
    asked = [values] if isinstance(values, str) else values
    inner = [name for each in asked for name in _inner_values(tree.main, each)]
    runnable = tree.dialect.runnable(model, target)
    feeds = make_feeds(runnable, given=inputs, dims=dims, shapes=shapes, seed=seed)
    try:
        with time_limit(timeout), Session(exposing(runnable, inner), provider=provider) as session:
            return RunOutputs(session.run(feeds), feeds, session.provider)
    except RunError as error:
        error.help = error.help or "`netglass check --run` names the node and the cause"
        raise


def _inner_values(main: Scope, name: str) -> list[str]:
    if main.defines(name):
        return [name]
    nodes = {main.node_id(at): node for at, node in enumerate(main.nodes)}
    if name in nodes:
        return list(filter(None, nodes[name].outputs))
    if any(scope.defines(name) for scope in main.tree.walk()):
        message = f"{quoted(name)} lies in a subgraph or a function, and may be computed many times"
        raise UsageError(message, help="ask for a result of the node that holds or calls it")
    advice = suggestion(name, [*main.producer, *nodes]) or "`netglass view` shows their names"
    raise UsageError(f"the model has no value or node {quoted(name)}", help=advice)


def summarize_value(name: str, value: Any) -> ValueSummary:
    arrays, is_tensor = list(arrays_in(value)), isinstance(value, np.ndarray)
    dtype = DType.of(arrays[0].dtype) if arrays else None
    figures: list[Any] = [None, None, None, 0, 0]
    if dtype and dtype.kind in ("float", "int", "uint", "bool"):
        numbers = widened(arrays[0] if is_tensor else np.concatenate(arrays))
        numbers = numbers.astype(np.uint8) if dtype is DType.BOOL else numbers
        if (finite := numbers[np.isfinite(numbers)]).size:
            figures[:3] = finite.min().item(), finite.max().item(), finite.mean(dtype=float).item()
        figures[3:] = int(np.isnan(numbers).sum()), int(np.isinf(numbers).sum())
    shape, items = (list(value.shape), None) if is_tensor else (None, len(value or ()))
    return ValueSummary(name, str(dtype) if dtype else None, shape, items, *figures)


def _flattened(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Arrays that numpy loads without pickle, and without ml_dtypes."""
    if isinstance(value, Mapping | list):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _flattened(f"{name}/{key}", item)
    elif value is not None:
        array = np.asarray(value)
        yield name, array.astype(str) if array.dtype.kind in "OU" else widened(array)
