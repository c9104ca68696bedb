"""One model that shows two."""

import pytest

import netglass as ng
from netglass.compare.report.marks import ChangeMark
from netglass.compare.report.merging import merge
from netglass.graph.scope import ScopeTree
from netglass.model.walk import bodies
from tests.compare.support import model_of, normal

BEFORE = """
g (bool c, float[4] x, float[4] extra) => (float[4] y, float[4] m) {
    [relu] r = Relu (x)
    [mul] m = Mul (r, w)
    [if] b = If (c) <
        then_branch = yes () => (float[4] p) { [add] s = Add (r, extra) [same] p = Neg (s) },
        else_branch = no () => (float[4] q) { [same] q = Abs (m) }>
    [call] y = local.Old (b)
}
<domain: "local", opset_import: ["": 17]> Old (a) => (d) { [exp] d = Exp (a) }
"""
AFTER = """
g (bool c, float[n] x) => (float[4] y) {
    [relu] m = Relu (x)
    [if] y = If (c) <
        then_branch = yes () => (float[4] p) { [same] p = Sin (m) },
        else_branch = no () => (float[4] q) { [same] q = Abs (m) }>
}"""


def test_what_was_removed_is_put_back_at_every_depth():
    before, after = model_of(BEFORE, w=normal(4)), model_of(AFTER)

    merged = merge(before, after, ng.diff(before, after))

    graph = merged.model.graph
    assert [node.name for node in graph.nodes] == ["relu", "mul", "if", "call"]
    assert (graph.nodes[1].inputs, graph.nodes[1].outputs) == (["m", "w"], ["m (removed)"])
    assert graph.initializers == before.graph.initializers
    assert ScopeTree(merged.model).main.captures == []
    assert {name: mark.kind for name, mark in merged.nodes.items()} == {
        "mul": "removed",
        "add": "removed",
        "graph.node[2].attribute[0].g.node[1]": "changed",
        "call": "removed",
        "exp": "removed",
    }
    assert merged.inputs == {
        "x": ChangeMark("changed", ("input x: float32[4] -> float32[n]",)),
        "extra": ChangeMark("removed", ("input extra removed: float32[4]",)),
    }
    assert list(merged.outputs) == ["m (removed)"] == [value.name for value in graph.outputs[1:]]
    assert (before, after) == (model_of(BEFORE, w=normal(4)), model_of(AFTER))


def test_a_changed_weight_marks_its_reader():
    text = "g (float[2] x) => (float[2] y) { [add] y = Add (x, w) }"

    merged = merge(model_of(text, w=[10.0, 0.0]), model_of(text, w=[10.0, 1.0]))

    line = "weight w: 1 of 2 differs, at [1], by 1, SNR 20.0 dB"
    assert merged.nodes == {"add": ChangeMark("changed", (line,))}


def test_any_two_broken_models_merge(cases):
    models = [ng.Model(), *map(ng.load, sorted(cases.glob("*.onnx")))]

    for before, after in zip(models, models[1:] + models[:1], strict=True):
        merged = merge(before, after)

        removed = sum(mark.kind == "removed" for mark in merged.nodes.values())
        ours, theirs = (sum(len(b.nodes) for b in bodies(m)) for m in (merged.model, after))
        assert ours == theirs + removed


def test_the_diff_of_other_models_is_refused():
    before, after = model_of(AFTER), model_of(AFTER)

    with pytest.raises(ng.UsageError, match="not of these two"):
        merge(after, before, ng.diff(before, after))
