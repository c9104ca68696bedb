"""A model reaches the runtime whole, wherever its weights lie."""

from pathlib import Path

import numpy as np
import onnx

import netglass as ng
from netglass.run import staging
from netglass.run.session import run_model
from tests.support.checking import parse


def test_large_weights_in_subgraphs_go_to_a_data_file():
    proto = parse("""g (bool c) => (float[n] y) { y = If (c) <
        then_branch = t () => (float[n] a) { a = Neg (w) },
        else_branch = e () => (float[n] b) { b = Constant <value_floats = [1.0]> () }> }""")
    weight = np.arange(2 << 20, dtype=np.float32)
    proto.graph.node[0].attribute[0].g.initializer.append(onnx.numpy_helper.from_array(weight, "w"))
    model = ng.load(proto)

    with staging.staged(model) as copy:
        assert Path(copy.source).stat().st_size < 1000

    np.testing.assert_array_equal(run_model(model, {"c": np.array(True)})["y"], -weight)
