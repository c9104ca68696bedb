import pytest

import netglass as ng
from netglass.edit import SetDim
from tests.edit.support import NESTED, declared, edited, feeds_for, parsed, results

POOL = """m (float[1,1,8,8] x) => (float[1,1,4,4] y) <float[1,1,8,8] r>
    { r = Relu(x) y = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (r) }"""


@pytest.mark.parametrize(("size", "shown"), [(5, "5"), ("rows", "rows"), (None, "?")])
def test_a_symbol_is_replaced_in_subgraphs_too(size, shown):
    after = edited(parsed(NESTED), SetDim("n", size))

    body = after.graph.node[3].attribute[0].g
    for values, name in ((after.graph.input, "x"), (after.graph.output, "y"), (body.input, "acc")):
        assert declared(values)[name] == f"float32[{shown},4]"


def test_declared_shapes_follow_a_freed_axis_and_back():
    free = edited(parsed(POOL), SetDim("x:2", "h"), SetDim("x:-1", None))

    assert declared(free.graph.output) == {"y": "float32[1,1,h//2,?]"}
    assert results(free, feeds_for(free, h=12))["y"].shape == (1, 1, 6, 1)
    assert edited(free, SetDim("h", 8), SetDim("x:3", 8)) == parsed(POOL)


def test_a_size_that_the_graph_cannot_take_is_refused():
    with pytest.raises(ng.edit.EditError):
        edited(parsed(NESTED), SetDim("x:1", 5))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (SetDim("N", 1), "did you mean 'n'"),
        (SetDim("x:2", 1), "has no axis 2"),
        (SetDim("flagg:0", 1), "did you mean 'flag'"),
        (SetDim("n", -1), "whole number"),
        (SetDim("n", "1.5"), "whole number"),
    ],
)
def test_wrong_dimensions_get_advice(edit, message):
    with pytest.raises(ng.UsageError, match=message):
        edited(parsed(NESTED), edit)


def test_a_batch_is_set_where_an_output_is_declared_with_too_few_axes():
    model = parsed("m (float[1,3] x) => (float y) { y = Neg(x) }")

    after = ng.edit.apply(ng.load(model), [ng.edit.SetBatch(4)], force=True).model

    assert str(after.graph.inputs[0].type) == "float32[4,3]"
