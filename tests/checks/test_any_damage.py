import json
import random

import pytest

import netglass as ng
from netglass.build.example import example_model
from tests.support.espdl import VECTORS
from tests.support.scrambling import scramble


@pytest.mark.parametrize("target", [None, "esp32s3"])
def test_whatever_a_model_holds_it_gets_a_report_and_is_left_unchanged(target, node_cases):
    rng = random.Random(0)
    small = [c.model.SerializeToString() for c in node_cases if c.model.ByteSize() < 2000]
    for_chips = [path.read_bytes() for path in sorted(VECTORS.glob("*s3_s8.espdl"))]
    example, errors = ng.to_bytes(example_model()), 0
    for _ in range(250):
        data = rng.choice(rng.choice([small, small, for_chips, [example]]))
        model, twin, seed = ng.load(data), ng.load(data), rng.random()
        for each in (model, twin):
            dice = random.Random(seed)
            for _ in range(3):
                scramble(each, dice)

        report = ng.check(model, target=target, weights=True)

        assert json.dumps(report.to_dict())
        assert all(line.isprintable() for line in str(report).split("\n"))
        assert model.graph.nodes == twin.graph.nodes
        errors += report.verdict == "error"
    assert errors > 125
