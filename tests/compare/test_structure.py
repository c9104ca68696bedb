"""What is reported of interfaces, attributes, subgraphs and functions."""

import json
import math
import re

import numpy as np
import pytest
from onnx import helper

import netglass as ng
from netglass.compare.report.story import story
from tests.compare.support import model_of, normal, proto_of, reported

GRAPH = "g (float[n,4] x) => (float[n,4] y) {{ {} }}".format
NESTED = """
g (bool c, float[4] x) => (float[4] y) <float[4] w = {1, 2, 3, 4}> {
    [relu] r = Relu (x)
    [tanh] t = Tanh (x)
    [if] b = If (c) <
        then_branch = yes () => (float[4] p) { [elu] p = Elu <alpha = 0.5> (r) },
        else_branch = no () => (float[4] q) { [mul] q = Mul (t, w) }>
    [call] y = local.Twice (b)
}
<domain: "local", opset_import: ["": 17]>
Twice <k: int = 1> (a) => (d) { [add] s = Add (a, a) [neg] d = Neg (s) }
"""


def between(before, after):
    return ng.diff(model_of(before), model_of(after))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("alpha = 0.5", "alpha = 0.25", {"changed": {"elu": ["attribute alpha: 0.5 -> 0.25"]}}),
        ("0.5> (r)", "0.5> (t)", {"changed": {"elu": ["input X: r -> t"]}, "rewired": ["elu"]}),
        ("3, 4}", "3, 5}", {"weights": ["w"]}),
        ("Neg", "Abs", {"changed": {"neg": ["operator: Neg -> Abs"]}}),
        (
            "[neg] d = Neg (s)",
            "[exp] e = Exp (s) [neg] d = Neg (e)",
            {"added": ["exp"], "rewired": ["neg"]},
        ),
        ("int = 1", "int = 2", {"properties": ["function local::Twice attribute k: 1 -> 2"]}),
        ("float[4] x", "float[n] x", {"interface": ["input x: float32[4] -> float32[n]"]}),
        ("bool c, float[4] x", "float[4] x, bool c", {"interface": ["input order: c, x -> x, c"]}),
        ("(float[4] y)", "(float[4] y, float[4] r)", {"interface": ["output r added: float32[4]"]}),
    ],
)
def test_one_edit_at_any_depth_is_all_that_is_reported(old, new, expected):
    assert reported(between(NESTED, NESTED.replace(old, new))) == expected


def test_names_in_subgraphs_and_functions_are_only_names():
    renamed = re.sub(r"\[([a-z]+)\]", r"[new_\1]", NESTED)
    for old, new in {" r ": " u ", "(r)": "(u)", " p": " k", " s ": " z ", "(s)": "(z)"}.items():
        renamed = renamed.replace(old, new)

    found = between(NESTED, renamed)

    assert (found.only_renamed, found.identical) == (True, False)
    assert story(found) == {"Nodes": ["renamed 8 nodes and 3 values"]}


def test_a_renamed_input_rewires_nothing():
    found = between(NESTED, NESTED.replace(" x)", " data)").replace("(x)", "(data)"))

    assert reported(found) == {"interface": ["input data: named x -> named data"]}


def test_swapped_outputs_are_a_change():
    text = "g (float x) => (float a, float b) {{ [relu] {} = Relu (x) [neg] {} = Neg (x) }}"

    assert reported(between(text.format("a", "b"), text.format("b", "a"))) == {
        "interface": ["output a: from relu -> from neg", "output b: from neg -> from relu"]
    }


def test_names_that_an_exporter_numbered_anew_mislead_nobody():
    def chain(seeds):
        calls = (f"[MatMul_{at}] v{at + 1} = MatMul (v{at}, w{at})" for at in range(len(seeds)))
        text = f"g (float[4] v0) => (float[4] y) {{ {' '.join(calls)} y = Relu (v{len(seeds)}) }}"
        return model_of(text, **{f"w{at}": normal(4, 4, seed=s) for at, s in enumerate(seeds)})

    found = ng.diff(chain(range(8)), chain([0, 99, *range(1, 8)]))

    assert reported(found) == {
        "added": ["MatMul_1"],
        "rewired": ["MatMul_2"],
        "added_weights": ["w1"],
    }


def test_a_default_spelt_out_is_no_change_but_a_new_default_is():
    plain = GRAPH("[s] y = Softmax (x)")

    assert between(plain, GRAPH("[s] y = Softmax <axis = -1> (x)")).identical
    assert reported(ng.diff(model_of(plain, opset=11), model_of(plain, opset=13))) == {
        "changed": {"s": ["attribute axis: 1 -> -1"]},
        "properties": ["opset ai.onnx: v11 -> v13"],
    }


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        (-1, -2, "attribute k: -1 -> -2"),
        (1.0, 1.0000001, "attribute k: 1.0 -> 1.0000001"),
        (1, 1.0, "attribute k: int64 1 -> float32 1.0"),
        ([0.5] * 500, [0.5] * 499 + [math.nan], "attribute k[499]: 0.5 -> NaN"),
        ("a", "\x1b[2J", r"attribute k: a -> \x1b[2J"),
    ],
)
def test_attribute_values_are_told_apart(old, new, told):
    def with_value(value):
        proto = proto_of(GRAPH("[n] y = local.Op (x)"))
        proto.graph.node[0].attribute.append(helper.make_attribute("k", value))
        return ng.load(proto)

    assert reported(ng.diff(with_value(old), with_value(new))) == {"changed": {"n": [told]}}
    assert ng.diff(with_value(new), with_value(new)).identical


def test_a_constant_is_the_same_in_any_form():
    forms = ("value_float = 2.0", "value = float {2}", "value_float = 3.0")
    first, second, other = (GRAPH(f"[k] k = Constant <{f}> () y = Mul (x, k)") for f in forms)
    folded = model_of(GRAPH("y = Mul (x, two)"), two=np.float32(2))

    assert between(first, second).identical
    assert reported(between(first, other)) == {"changed": {"k": ["attribute value: 2 -> 3"]}}
    assert reported(ng.diff(model_of(first), folded)) == {"removed": ["k"]}


@pytest.mark.parametrize(
    "change",
    [
        lambda m: m.metadata_props.add(key="k", value="v"),
        lambda m: m.graph.metadata_props.add(key="k", value="v"),
        lambda m: m.graph.node[0].metadata_props.add(key="k", value="v"),
        lambda m: m.graph.value_info.add(name="r"),
        lambda m: m.graph.quantization_annotation.add(tensor_name="r"),
        lambda m: m.graph.input.add(name="w"),
        lambda m: m.graph.initializer.add(name="spare", data_type=1, float_data=[1]),
        lambda m: m.graph.node[0].output.append("more"),
        lambda m: m.graph.node[2].attribute.pop(),
        lambda m: m.training_info.add(),
        lambda m: m.functions.pop(),
        lambda m: setattr(m.functions[0].opset_import[0], "version", 18),
        lambda m: setattr(m.graph.input[0], "doc_string", "d"),
        lambda m: setattr(m.graph.initializer[0], "doc_string", "d"),
        lambda m: setattr(m.graph.node[0], "doc_string", "d"),
        lambda m: setattr(m.graph, "name", "h"),
        lambda m: setattr(m, "model_version", 2),
        lambda m: setattr(m, "ir_version", 9),
    ],
)
def test_no_part_of_a_model_changes_unseen(change):
    proto = proto_of(NESTED)
    change(proto)
    first, second = model_of(NESTED), ng.load(proto)

    assert not ng.diff(first, second).only_renamed
    assert not ng.diff(second, first).only_renamed
    assert ng.diff(second, ng.load(proto)).identical


def test_broken_models_equal_themselves_and_differ_from_each_other(cases):
    entries = json.loads((cases / "cases.json").read_text())
    paths = sorted(cases.glob("*.onnx"))
    assert len(paths) > len(entries) / 2

    for path, other in zip(paths, paths[1:] + paths[:1], strict=True):
        assert ng.diff(ng.load(path), ng.load(path)).identical, path.name
        assert not str(ng.diff(ng.load(path), ng.load(other))).startswith("identical"), path.name
