"""What a check leaves out to stay quick, its verdict says."""

import numpy as np
import pytest

import netglass as ng


def gather(count, dtype):
    """Its last index is out of range."""
    indices = np.zeros(count, dtype)
    indices[-1] = 99
    g = ng.GraphBuilder()
    picked = g.op.Gather(g.input("x", "float32", [10]), g.weight("indices", indices))
    g.output(picked, "float32", [count])
    return g.build()


def forest(count):
    """Trees of one leaf each, and a weight for a leaf that is not there."""
    g, zeros = ng.GraphBuilder(), [0] * count
    lists = {
        f"nodes_{name}": zeros for name in ("nodeids", "featureids", "truenodeids", "falsenodeids")
    }
    result = g.domain("ai.onnx.ml", 3).TreeEnsembleRegressor(
        g.input("x", "float32", [1, 2]),
        n_targets=1,
        nodes_treeids=list(range(count)),
        nodes_modes=["LEAF"] * count,
        nodes_values=[0.0] * count,
        target_treeids=[0],
        target_nodeids=[7],
        target_ids=[0],
        target_weights=[1.0],
        **lists,
    )
    g.output(result, "float32", [1, 1])
    return g.build()


@pytest.mark.parametrize(
    ("make", "most"),
    [(lambda count: gather(count, np.int32), 2**14), (forest, 20_000)],
    ids=["indices", "forest"],
)
def test_a_fault_is_found_up_to_the_limit_and_past_it_the_verdict_has_a_caveat(make, most):
    within, past = ng.check(make(most)), ng.check(make(most + 1))

    assert (within.verdict, within.caveats) == ("error", ())
    assert (past.verdict, len(past.caveats)) == ("ok", 1)
    assert ng.check(make(most + 1), run=True).verdict == "error"
