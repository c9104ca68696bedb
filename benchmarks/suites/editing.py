"""Edits that check themselves."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

from benchmarks.suite import Suite, Target, netglass, python

# onnx leaves external data unread and uncopied, and checks nothing, which is its best case.
_ONNX_RENAME = """import onnx
m = onnx.load(sys.argv[1], load_external_data=False)
old, m.graph.input[0].name = m.graph.input[0].name, "renamed"
for node in m.graph.node:
    node.input[:] = ["renamed" if name == old else name for name in node.input]
onnx.save(m, sys.argv[2])
"""


def _rename(model: Path, scratch: Path) -> dict[str, list[str]]:
    # In another process: the ones measured would inherit this one's peak memory.
    [first, *_] = json.loads(subprocess.check_output(netglass("info", model, "--json")))["inputs"]
    copy = scratch / "copy.onnx"
    return {
        "netglass": netglass("edit", model, "-o", copy, "--rename", f"{first['name']}=renamed"),
        "onnx": python(_ONNX_RENAME, model, copy),
    }


_CHAIN = """import netglass as ng
g = ng.GraphBuilder()
x = y = g.input("x", "float32", ["batch", 8])
for n in range(5000):
    y = g.op.Add(y, x, name=f"n{n}") if n % 2 else g.op.Relu(y, name=f"n{n}")
g.output(y, "float32", ["batch", 8], name="y")
g.save(sys.argv[1])
"""


def _remove(model: Path, scratch: Path) -> dict[str, list[str]]:
    chain = scratch.parent / "chain-5k.onnx"
    subprocess.run(python(_CHAIN, chain), check=True)
    flags = [word for n in range(1, 5000, 25) for word in ("--remove-node", f"n{n}")]
    command = netglass("edit", chain, "-o", scratch / "copy.onnx")
    return {"netglass": [*command, *flags], "removing one": [*command, *flags[:2]]}


# As libraries, which is their best case: their commands spend longer on tables of statistics.
_SIMPLIFIERS = {
    "onnxsim": "import onnx, onnxsim; onnx.save(onnxsim.simplify(sys.argv[1])[0], sys.argv[2])",
    "onnxslim": "import onnx, onnxslim; onnx.save(onnxslim.slim(sys.argv[1]), sys.argv[2])",
}


def _simplify(model: Path, scratch: Path) -> dict[str, list[str]]:
    copy = scratch / "simple.onnx"
    ours = {"netglass": netglass("edit", model, "-o", copy, "--simplify")}
    if model.stem == "external-4g":  # The peers would need 20 GB.
        return ours | {"copying": netglass("convert", model, copy)}
    return ours | {peer: python(code, model, copy) for peer, code in _SIMPLIFIERS.items()}


SUITES = [
    Suite("remove", _remove, "removing one", {"200 of 5,000": Target(1.5)}, reads_model=False),
    Suite(
        "simplify",
        _simplify,
        "onnxsim",
        {
            "minilm": Target(0.5, 400),
            "piper": Target(1, 400),
            "vit_torchscript": Target(0.5, 400),
            "smollm2_torchscript": Target(0.5, 400),
        },
    ),
    Suite("simplify-large", _simplify, "copying", {"external-4g": Target(megabytes=400)}),
    Suite(
        "rename",
        _rename,
        "onnx",
        {
            "minilm": Target(),
            "kokoro": Target(),
            "heavy-1g": Target(1 / 3, 150),
            "external-4g": Target(megabytes=150),
        },
    ),
]
