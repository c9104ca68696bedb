"""Rewrites that users write as patterns."""

import pytest

import netglass as ng
from netglass.edit import Rewrite
from netglass.rewrite import Replacement, graph_pass, rewrite
from tests.edit.support import edited, parsed


@rewrite("halve")
def halve(op, x):
    return Replacement(op.LeakyRelu(x * 0.5, alpha=0.25), by=op.Elu(x))


def ops_after(nodes, *passes, weights="float half = {0.5}", outputs="float[2] y"):
    proto = parsed(f"m (float[2] x) => ({outputs}) <{weights}> {{ {nodes} }}")
    return [node.op_type for node in edited(proto, Rewrite(passes)).graph.node]


@pytest.mark.parametrize("product", ["Mul(x, half)", "Mul(half, x)"])
def test_a_commutative_operator_fits_either_way(product):
    assert ops_after(f"t = {product} y = LeakyRelu <alpha = 0.25> (t)", halve) == ["Elu"]


@pytest.mark.parametrize(
    ("nodes", "settings"),
    [
        ("y = LeakyRelu(t)", {}),
        ("y = LeakyRelu <alpha = 0.25> (t)", {"weights": "float half = {0.501}"}),
        ("y = LeakyRelu <alpha = 0.25> (t)", {"outputs": "float[2] y, float[2] t"}),
        ("u = LeakyRelu <alpha = 0.25> (t) y = Add(u, t)", {}),
        (
            "y = LeakyRelu <alpha = 0.25> (t)",
            {"weights": "float[1,1] half = {0.5}", "outputs": "float[1,2] y"},
        ),
    ],
    ids=["attribute", "number", "inner output", "inner value read", "number adds an axis"],
)
def test_what_differs_or_is_needed_elsewhere_does_not_fit(nodes, settings):
    assert "Elu" not in ops_after(f"t = Mul(x, half) {nodes}", halve, **settings)


def test_an_attribute_that_the_pattern_omits_must_be_at_its_default():
    @rewrite("plain")
    def plain(op, x):
        return Replacement(op.Elu(x), by=op.Relu(x))

    nodes = "t = Elu <alpha = 1.0> (x) y = Elu <alpha = 2.0> (t)"
    assert ops_after(nodes, plain) == ["Relu", "Elu"]


def test_variables_carry_attributes_and_a_condition_decides():
    @rewrite("steep")
    def steep(op, x, alpha):
        by = op.domain("com.microsoft").QuickGelu(x, alpha=alpha)
        return Replacement(op.Elu(x, alpha=alpha), by, when=lambda match: match[alpha] > 1)

    proto = parsed("m (float[2] x) => (float[2] y) { t = Elu(x) y = Elu <alpha = 2.0> (t) }")
    model = ng.edit.apply(ng.load(proto), [Rewrite([steep])]).model

    found = [(node.op, node.get("alpha")) for node in model.graph.nodes]
    assert found == [("Elu", None), ("com.microsoft::QuickGelu", 2.0)]
    assert model.opset_versions["com.microsoft"] == 1


def test_a_rewrite_that_never_ends_is_named():
    @rewrite("restless")
    def restless(op, x):
        return Replacement(op.Abs(x), by=op.Abs(x))

    with pytest.raises(ng.LimitError, match="restless"):
        ops_after("y = Abs(x)", restless)


def test_a_rewrite_that_doubles_the_model_is_stopped_early():
    @rewrite("doubling")
    def doubling(op, x):
        return Replacement(op.Abs(x), by=op.Abs(op.Abs(x)))

    with pytest.raises(ng.LimitError, match="doubling"):
        ops_after("y = Abs(x)", doubling)


def test_a_variable_that_the_pattern_lacks_is_refused_at_once():
    with pytest.raises(ng.UsageError, match="uses y"):
        rewrite("odd")(lambda op, x, y: Replacement(op.Abs(x), by=x + y))


def test_verify_names_the_pass_that_changes_the_results():
    @graph_pass("harmless")
    def harmless(graph):
        for node in graph.nodes("Identity"):
            graph.replace(node, node.inputs[0])

    nodes = "i = Identity(x) t = Mul(i, half) y = LeakyRelu <alpha = 0.25> (t)"
    model = ng.load(parsed(f"m (float[9] x) => (float[9] y) <float half = {{0.5}}> {{ {nodes} }}"))

    with pytest.raises(ng.edit.EditError, match="after the pass halve"):
        ng.edit.apply(model, [Rewrite([harmless, halve])], verify=True)
