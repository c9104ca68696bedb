"""Building a graph in Python."""

from __future__ import annotations

from pathlib import Path

from benchmarks.suite import Suite, Target, python

_BUILD_WITH_NETGLASS = """import netglass as ng
g = ng.GraphBuilder()
x = y = g.input("x", "float32", ["batch", 8])
for _ in range(25_000):
    y = g.op.Add(g.op.Softmax(g.op.Relu(g.op.Mul(y, x)), axis=-1), y)
g.output(y, "float32", ["batch", 8], name="y")
g.save(sys.argv[1])
"""
_BUILD_WITH_HELPER = """import onnx
from onnx import helper
nodes, y = [], "x"
def add(op, *inputs, **attributes):
    name = f"/{op}_{len(nodes)}"
    nodes.append(helper.make_node(op, inputs, [name + "_output_0"], name, **attributes))
    return name + "_output_0"
for _ in range(25_000):
    y = add("Add", add("Softmax", add("Relu", add("Mul", y, "x")), axis=-1), y)
x, y = (helper.make_tensor_value_info(name, 1, ["batch", 8]) for name in ("x", y))
onnx.save(helper.make_model(helper.make_graph(nodes, "main_graph", [x], [y])), sys.argv[1])
"""


def _build(model: Path, scratch: Path) -> dict[str, list[str]]:
    return {
        "netglass": python(_BUILD_WITH_NETGLASS, scratch / "built.onnx"),
        "onnx.helper": python(_BUILD_WITH_HELPER, scratch / "built.onnx"),
    }


SUITES = [
    Suite("build", _build, "onnx.helper", {"100,000 nodes": Target(1)}, reads_model=False),
]
