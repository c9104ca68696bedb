"""What all edits promise: the original is safe, and the result is checked."""

import numpy as np
import pytest

import netglass as ng
from netglass import edit
from netglass.edit.draft import Edit
from tests.edit.support import NESTED, parsed
from tests.support.models import dense_model


def stage(graph):
    return ng.load(parsed(f"stage {graph}"))


BREAKING = edit.SetWeight("w", [1, 2, 3])
EVERY_KIND = [
    edit.Rename("t", "u"),
    edit.RenameNode("grow", "g"),
    edit.SetDim("n", "m"),
    edit.SetBatch(3),
    edit.AddOutputs(["sum"]),
    edit.RemoveNode("keep"),
    edit.SetAttribute("act", "alpha", 0.5),
    edit.SetWeight("bias", [1, 2, 3, 4]),
    *(edit.Insert("z = Abs(x)"), edit.SetInput("scale", 0, "z"), edit.SetType("flag", "int8")),
    edit.Replace("squash", "Sigmoid(x)"),
    edit.SetMetadata("a", "b"),
    *(edit.MergeWeights(), edit.Sort(), edit.Prune(), edit.StripDocs(), edit.Fix()),
    *(edit.FreezeWeights(), edit.Rewrite([]), edit.InlineFunctions(), edit.Simplify()),
    *(edit.SetOpset(18), edit.Fit("onnxruntime:1.15"), edit.Float16(measure=False)),
    edit.Prepend(stage("(float[3,4] raw) => (float[3,4] x) { x = Neg(raw) }")),
    edit.Append(stage("(float[3,4] y) => (float[3,4] last) { last = Neg(y) }")),
    edit.Extract(["scaled"]),
    edit.ExtractNodes(["choice"]),
]


def test_the_original_never_changes():
    data = parsed(NESTED).SerializeToString()
    model = ng.load(data)
    assert {type(each).__name__ for each in EVERY_KIND} == set(edit.__all__) - {
        *("apply", "Edited", "EditError", "Step")
    }

    result = edit.apply(model, EVERY_KIND)
    with pytest.raises(edit.EditError):
        edit.apply(model, [*EVERY_KIND[:5], BREAKING])

    assert ng.to_bytes(model) == data != ng.to_bytes(result.model)


def test_edits_one_by_one_give_the_same_bytes_as_all_at_once():
    model = stepwise = ng.load(parsed(NESTED))

    for count, each in enumerate(EVERY_KIND, 1):
        stepwise = edit.apply(stepwise, [each]).model
        assert ng.to_bytes(stepwise) == ng.to_bytes(edit.apply(model, EVERY_KIND[:count]).model)


def test_weights_are_shared():
    model = ng.load(dense_model().SerializeToString())

    after = edit.apply(model, [edit.Rename("w0", "first")]).model

    assert np.shares_memory(
        *(each.graph.initializers[0].numpy(copy=False) for each in (model, after))
    )


def test_unknown_fields_survive():
    proto, unknown = parsed(NESTED), b"\xf8\x07\x2a"
    for part in (proto, proto.graph, proto.graph.node[0], proto.graph.input[0]):
        part.MergeFromString(unknown)

    after = edit.apply(ng.load(proto), [edit.Rename("x", "z")]).model

    proto.graph.input[0].name = proto.graph.node[0].input[0] = "z"
    assert ng.to_bytes(after) == proto.SerializeToString()


def test_force_keeps_a_result_with_a_new_error_and_reports_it():
    result = edit.apply(ng.load(parsed(NESTED)), [BREAKING], force=True)

    assert [finding.severity for finding in result.findings] == [ng.Severity.ERROR]


def test_an_old_error_does_not_stand_in_the_way():
    broken = edit.apply(ng.load(parsed(NESTED)), [BREAKING], force=True).model

    assert edit.apply(broken, [edit.Rename("w", "v"), edit.RenameNode("scale", "s")]).findings == []


@pytest.mark.parametrize(
    ("nodes", "change", "code"),
    [
        ('a = Cast <to = "n"> (x) y = Erf (a)', edit.Float16(measure=False), "attribute-type"),
        ("y, z = Mish (x)", edit.SetOpset(13), "unknown-operator"),
    ],
)
def test_an_old_error_that_does_stand_in_the_way_is_named(nodes, change, code):
    text = f'<ir_version: 7, opset_import: ["" : 11]> g (float[4] x) => (float[4] y) {{ {nodes} }}'

    with pytest.raises(edit.EditError, match="can't be made on a model with") as raised:
        edit.apply(ng.load(text.encode()), [change], force=True)

    assert code in {finding.code for finding in raised.value.findings}


def test_a_fault_of_an_edit_is_not_put_down_to_a_sound_model(monkeypatch):
    monkeypatch.setattr(edit.Prune, "run", lambda self, draft: [][0])

    with pytest.raises(IndexError):
        edit.apply(ng.load(parsed(NESTED)), [edit.Prune()])


@pytest.mark.parametrize("edits", [["--prune"], [3], "--prune", None, edit.Prune])
def test_what_is_no_edit_is_refused(edits):
    with pytest.raises(ng.UsageError, match="is not an edit"):
        edit.apply(ng.load(parsed(NESTED)), edits)


class Faulty(Edit):
    """Claims to keep results, and passes `check`."""

    def run(self, draft):
        draft.graph.nodes[0].op_type = "Add"


def test_verify_refuses_changed_results_unless_a_change_was_asked_for():
    model = ng.load(parsed(NESTED))

    with pytest.raises(edit.EditError, match="'y' has changed"):
        edit.apply(model, [Faulty()], verify=True)
    [output] = edit.apply(model, [edit.RemoveNode("squash")], verify=True).outputs
    assert not output.agrees


def test_verify_follows_renames_cuts_and_sizes():
    edits = [edit.Rename("scaled", "s"), edit.Rename("chosen", "scaled"), edit.SetDim("n", 5)]
    edits.append(edit.Extract(["s"], ["scaled", "y"]))

    outputs = edit.apply(ng.load(parsed(NESTED)), edits, verify=True).outputs

    assert [(each.name, each.agrees, each.distance.total) for each in outputs] == [
        ("scaled", True, 20),
        ("y", True, 20),
    ]


def test_verify_says_when_only_the_result_runs():
    model = ng.load(parsed(NESTED, ir_version=99))

    [output] = edit.apply(model, [edit.Fix()], verify=True).outputs

    assert output.problem == "runs; the original does not"


def test_verify_gives_both_the_same_random_numbers():
    model = ng.load(parsed("m (float[9] x) => (float[9] y) { y = RandomNormalLike(x) }"))

    assert edit.apply(model, [edit.Rename("y", "z")], verify=True).outputs[0].agrees


def test_verify_refuses_a_result_that_does_not_run():
    text = """m (float[2] x) => (float[1] y) <int64[1] i = {0}>
        { j = BitwiseOr(i, i) y = Gather(x, j) }"""
    model = ng.load(parsed(text, opset=18))

    with pytest.raises(edit.EditError, match="does not run"):
        edit.apply(model, [edit.SetWeight("i", [7])], verify=True)
