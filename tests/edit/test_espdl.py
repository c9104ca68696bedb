"""An edited ESP-DL model still replays its test vectors, or loses them."""

import numpy as np
import pytest

import netglass as ng
from netglass import edit
from tests.support.espdl import samples


def saved(model, *edits, **options):
    return ng.load(ng.to_bytes(edit.apply(model, edits, **options).model))


@pytest.mark.parametrize("entry", samples(folders=["generated"]))
def test_tidying_and_renaming_keep_the_test_vectors_true(entry):
    model = ng.load(entry["path"])
    graph = model.graph
    names = [value.name for value in (*graph.inputs, *graph.outputs, *graph.initializers)]
    renames = [edit.Rename(name, f"new {name}") for name in names]
    tidying = edit.Prune(), edit.MergeWeights(), edit.StripDocs(), edit.Sort(), edit.Fix()

    after = saved(model, *renames, *tidying)

    assert after.graph.inputs[0].name == f"new {graph.inputs[0].name}"
    if graph.test_outputs:
        assert ng.verify(after).matches == ng.verify(model).matches


@pytest.fixture
def classifier(shared):
    return ng.load(shared / "espdl/generated/classifier_p4_s8.espdl")


def test_a_part_keeps_exponents_and_computes_the_same(classifier):
    start, end = (classifier.graph.nodes[at].outputs[0] for at in (0, 2))
    exponents = {value.name: value.exponents for value in classifier.graph.value_info}

    result = edit.apply(classifier, [edit.Extract([start], [end])], verify=True)

    graph = ng.load(ng.to_bytes(result.model)).graph
    assert [v.exponents for v in graph.inputs + graph.outputs] == [exponents[start], exponents[end]]
    assert [output.agrees for output in result.outputs] == [True]
    assert not graph.test_inputs


def test_a_new_weight_is_laid_out_again_and_ends_the_test_vectors(classifier):
    weight = max(classifier.graph.initializers, key=lambda each: each.size)
    values = np.roll(weight.numpy(), 1)

    after = saved(classifier, edit.SetWeight(weight.name, values))

    np.testing.assert_array_equal(ng.named_tensors(after)[weight.name].numpy(), values)
    assert classifier.graph.test_outputs
    assert not after.graph.test_outputs


def test_edits_that_would_not_stay_valid_are_refused(classifier):
    first, weight = classifier.graph.nodes[0], classifier.graph.initializers[0]
    refusals = {
        edit.SetBatch(2): "quantised as it is",
        edit.SetDim(f"{first.inputs[0]}:1", 2): "quantised as it is",
        edit.SetWeight(weight.name, [1]): "shape can't change",
        edit.RemoveNode(first.name): "quantised differently",
        edit.SetAttribute(first.name, "activaton", "Relu"): "did you mean 'activation'",
        edit.RenameNode(first.name, ""): "can't be empty",
    }
    for refused, message in refusals.items():
        with pytest.raises(ng.UsageError, match=message):
            edit.apply(classifier, [refused])
