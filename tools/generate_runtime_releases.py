"""Write the highest IR version and opsets that each release of onnxruntime loads.

Each release is installed in a temporary folder and asked, which takes minutes, so this runs by hand
after a change to the locked onnxruntime.
"""

from __future__ import annotations

import json
import os
import pickle
import subprocess
import sys
import tempfile

import onnxruntime
from onnx import TensorProto, helper

from tools.generate_ops import FOLDER

FILE = FOLDER / "onnxruntime-releases.json"

# These have no wheel for Python 3.11. From onnxruntime.ai/docs/reference/compatibility.html.
_PUBLISHED = {
    **dict.fromkeys((0, 1, 2), (6, 11, 2)),
    **dict.fromkeys((3, 4, 5), (7, 12, 2)),
    **dict.fromkeys((6, 7), (7, 13, 2)),
    8: (7, 14, 2),
    **dict.fromkeys((9, 10), (8, 15, 2)),
    11: (8, 16, 2),
    **dict.fromkeys((12, 13), (8, 17, 3)),
    14: (8, 18, 3),
}
_FIRST_WITH_NUMPY_2 = 19

_ASK = """
import json, pickle, sys, onnxruntime
onnxruntime.set_default_logger_severity(4)
def loads(model):
    try:
        return bool(onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"]))
    except Exception:
        return False
series = pickle.load(sys.stdin.buffer)
print(json.dumps([max(n for n, model in each.items() if loads(model)) for each in series]))
"""


def _model(ir_version: int = 7, opset: int = 13, ml_opset: int = 1) -> bytes:
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Neg", ["x"], ["y"])], "probe", [x], [y])
    imports = [helper.make_opsetid("", opset), helper.make_opsetid("ai.onnx.ml", ml_opset)]
    model = helper.make_model(graph, ir_version=ir_version, opset_imports=imports)
    return bytes(model.SerializeToString())


def ceilings(folder: str = "") -> list[int]:
    """The IR version, opset and ml opset, of the onnxruntime in `folder` or else the locked one."""
    series = [
        {number: _model(**{key: number}) for number in range(1, 50)}
        for key in ("ir_version", "opset", "ml_opset")
    ]
    command, environment = [sys.executable, "-c", _ASK], os.environ | {"PYTHONPATH": folder}
    found: list[int] = json.loads(
        subprocess.check_output(command, input=pickle.dumps(series), env=environment)
    )
    return found


def _ceilings_of(minor: int) -> list[int] | None:
    packages = [f"onnxruntime==1.{minor}.*", *["numpy<2"] * (minor < _FIRST_WITH_NUMPY_2)]
    with tempfile.TemporaryDirectory() as folder:
        install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-compile"]
        failed = subprocess.run([*install, "--target", folder, *packages]).returncode
        return None if failed else ceilings(folder)


if __name__ == "__main__":
    newest = int(onnxruntime.__version__.split(".")[1])
    rows = {minor: _PUBLISHED.get(minor) or _ceilings_of(minor) for minor in range(newest)}
    rows[newest] = ceilings()
    lines = [f'"1.{minor}": {json.dumps(row)}' for minor, row in rows.items() if row]
    FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
