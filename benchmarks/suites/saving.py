"""Saving large models and many data files."""

from __future__ import annotations

import shlex
import subprocess
from pathlib import Path

from benchmarks.suite import Suite, Target, netglass, python

_SCATTER = (
    "import numpy as np, onnx; from onnx import helper, numpy_helper; "
    "weights = [numpy_helper.from_array(np.ones(512, 'f'), f'w{n}') "
    "for n in range(int(sys.argv[2]))]; "
    "model = helper.make_model(helper.make_graph([], 'g', [], [], weights)); "
    "onnx.save(model, sys.argv[1], save_as_external_data=True, all_tensors_to_one_file=False)"
)


def _in_turn(*commands: list[str]) -> list[str]:
    return ["sh", "-c", " && ".join(map(shlex.join, commands))]


def _save(model: Path, scratch: Path) -> dict[str, list[str]]:
    """Twice, so that the second save replaces a model and its data."""
    files = sorted(model.parent.glob(f"{model.name}*"))
    copy = [
        ["cp", *map(str, files), str(scratch)],
        ["sync", *(str(scratch / file.name) for file in files)],
    ]
    convert = netglass("convert", model, scratch / "copy.onnx")
    return {"netglass": _in_turn(convert, convert), "cp + sync": _in_turn(*copy, *copy)}


def _save_over_data_files(model: Path, scratch: Path) -> dict[str, list[str]]:
    commands = {}
    for name, count in (("netglass", 4000), ("1,000 files", 1000)):
        source = scratch.with_name(f"files-{count}") / "m.onnx"
        if not source.exists():
            source.parent.mkdir(exist_ok=True)
            subprocess.run(python(_SCATTER, source, count), check=True)
        copy = ["cp", "-r", f"{source.parent}/.", str(scratch)]
        commands[name] = _in_turn(copy, netglass("convert", source, scratch / "m.onnx"))
    return commands


SUITES = [
    Suite("save", _save, "cp + sync", dict.fromkeys(("heavy-1g", "external-4g"), Target(2, 150))),
    Suite(
        "data-files",
        _save_over_data_files,
        "1,000 files",
        {"4,000 files": Target(4)},
        reads_model=False,
    ),
]
