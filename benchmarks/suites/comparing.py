"""Comparing a model with a changed copy. Run as a module, it makes a copy."""

from __future__ import annotations

import random
import subprocess
import sys
from pathlib import Path

from benchmarks.suite import Suite, Target, python

# The command itself, but for its exit status: that the models differ is no failure here.
_DIFF = """from netglass.cli import main
try:
    main()
except SystemExit as end:
    sys.exit(end.code != 1)"""

_WITH_NUMPY = """import numpy as np, onnx
first, second = (onnx.load(path).graph.initializer for path in sys.argv[1:])
for a, b in zip(first, second):
    a, b = (onnx.numpy_helper.to_array(tensor).ravel() for tensor in (a, b))
    if not np.array_equal(a, b):
        print(np.abs(a - b).max(), a @ b / np.linalg.norm(a) / np.linalg.norm(b))"""


def _copy(model: Path, change: str) -> Path:
    path = model.with_stem(f"{model.stem}-{change}")
    if not path.exists():
        # In another process: children inherit this one's peak memory.
        command = [sys.executable, "-m", "benchmarks.suites.comparing", change, model, path]
        subprocess.run(list(map(str, command)), check=True)
    return path


def _weights_suite(change: str) -> Suite:
    def commands(model: Path, scratch: Path) -> dict[str, list[str]]:
        copy = _copy(model, change)
        ours = python(_DIFF, "diff", model, copy)
        return {"netglass": ours, "onnx + numpy": python(_WITH_NUMPY, model, copy)}

    return Suite(f"diff-{change}", commands, "onnx + numpy", {"heavy-1g": Target(1 / 2, 400)})


def _growth(model: Path, scratch: Path) -> dict[str, list[str]]:
    sizes = {"netglass": model, "deep-10k": model.with_stem("deep-10k")}
    return {n: python(_DIFF, "diff", path, _copy(path, "renamed")) for n, path in sizes.items()}


SUITES = [
    _weights_suite("one-value"),
    _weights_suite("all-values"),
    Suite("diff-renamed", _growth, "deep-10k", {"deep-100k": Target(13)}, also_reads=("deep-10k",)),
]


def _make_copy(change: str, source: str, target: str) -> None:
    import numpy as np

    import netglass as ng

    model = ng.load(source)
    graph = model.graph or ng.Graph()
    if change == "one-value":
        values = graph.initializers[-1].numpy().copy()
        values.flat[-1] += 1
        graph.initializers[-1].set_values(values)
    elif change == "all-values":
        for tensor in graph.initializers:
            tensor.set_values(tensor.numpy() * np.float32(1.001))
    else:
        random.Random(0).shuffle(graph.nodes)
        names = {value.name: value.name for value in (*graph.inputs, *graph.outputs)}
        for position, node in enumerate(graph.nodes):
            node.name = f"n{position}"
            for ports in (node.inputs, node.outputs):
                ports[:] = [names.setdefault(name, f"v{len(names)}") for name in ports]
        for tensor in graph.initializers:
            tensor.name = names[tensor.name]
    ng.save(model, target)


if __name__ == "__main__":
    _make_copy(*sys.argv[1:])
