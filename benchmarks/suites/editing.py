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


SUITES = [
    Suite(
        "rename",
        _rename,
        "onnx",
        {
            "minilm": Target(),
            "kokoro": Target(),
            "heavy-1g": Target(1 / 3, 150),
            "external-4g": Target(megabytes=150),
            "deep-100k": Target(),
        },
    ),
]
