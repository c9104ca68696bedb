"""The editor keeps scopes and facts as a fresh reading of the model would give them."""

from dataclasses import fields

import numpy as np
import onnx
import pytest

import netglass as ng
from netglass.graph.scope import ScopeTree
from netglass.rewrite import Editor, recipes, run_passes
from netglass.rewrite.copying import copied
from netglass.rewrite.simplifying import PASSES
from tests.edit.support import NESTED, parsed
from tests.rewrite.random_graphs import random_graph

CHAIN = """m (float[n,4] x) => (float[4,n] y) <float[4] w = {1, 2, 3, 4}> {
    ["/block/Mul"] a = Mul(x, w) ["/block/Relu"] b = Relu(a) [last] y = Transpose(b) }"""


def calls(model):
    return [(node.op, *node.inputs, *node.outputs) for node in model.graph.nodes]


def wiring(scope):
    """Each value's producer and consumers, by the nodes' outputs."""

    def named(position):
        return tuple(scope.nodes[position].outputs)

    assert all(found == sorted(found) for found in scope.consumers.values())
    consumers = {name: sorted(map(named, found)) for name, found in scope.consumers.items()}
    return {name: named(at) for name, at in scope.producer.items()}, consumers, set(scope.given)


@pytest.mark.parametrize("seed", range(15))
def test_producers_and_consumers_are_current_after_many_changes(seed):
    model = ng.load(random_graph(seed))
    with Editor(model) as editor:
        run_passes(editor, list(PASSES.values()))
        kept = {id(graph.scope.body): wiring(graph.scope) for graph in editor.graphs()}

    assert kept == {id(scope.body): wiring(scope) for scope in ScopeTree(model).walk()}


def test_before_ir_4_the_inputs_follow_weights_that_come_go_and_are_renamed():
    model = ng.load(parsed(CHAIN))
    model.ir_version = 3
    model.graph.inputs.insert(0, ng.ValueInfo("w", model.graph.initializers[0].type))
    with Editor(model) as editor:
        graph, [product] = editor.main, editor.main.nodes("Mul")
        for name in ("first", "w", "last"):
            tensor = ng.Tensor.from_numpy(np.ones(4, np.float32))
            graph.set_input(product, 1, graph.add_constant(tensor, name, exactly=True))
        graph.rename("last", "scale")
        graph.rename("x", "image")

    assert [each.name for each in model.graph.inputs] == ["image", "scale"]
    onnx.checker.check_model(ng.to_bytes(model))


@pytest.mark.parametrize("seed", range(10))
def test_scopes_that_are_kept_after_renames_are_those_of_a_fresh_reading(seed):
    editor = Editor(ng.load(random_graph(seed)))
    for graph in editor.graphs():
        for name in graph.scope.defined_names[::2]:
            graph.rename(name, editor.fresh_name(name))
    tree = editor.tree

    editor.commit(keep_tree=True)

    assert editor.tree is tree
    for kept, fresh in zip(tree.walk(), ScopeTree(editor.model).walk(), strict=True):
        assert (kept.producer, kept.consumers) == (fresh.producer, fresh.consumers)
        assert (kept.given, kept.initializers) == (fresh.given, fresh.initializers)
        assert (kept.inputs, kept.outputs) == (fresh.inputs, fresh.outputs)
        assert list(map(sorted, kept.reads)) == list(map(sorted, fresh.reads))
        assert kept.is_surely_sorted == fresh.is_surely_sorted


@pytest.mark.parametrize("cls", [ng.Node, ng.Tensor, ng.ValueInfo, ng.Graph])
def test_a_copy_has_every_field_and_shares_none_that_can_be_changed(cls):
    item = cls()
    for name in (each.name for each in fields(cls) if getattr(item, each.name) == ""):
        setattr(item, name, name)

    copy = copied(item)

    for name in (each.name for each in fields(cls) if each.init):
        own, other = getattr(item, name), getattr(copy, name)
        assert own == other
        assert own is not other or not (isinstance(own, list) or name == "metadata")


def test_a_replacement_takes_the_place_the_module_and_the_value_s_name():
    model = ng.load(parsed(CHAIN))
    with Editor(model) as editor:
        [relu] = editor.main.nodes("Relu")
        op = editor.main.at(relu)
        editor.main.replace(relu, op.Clip(op.Abs("x"), 0, 6))

    assert [node.name for node in model.graph.nodes] == ["/block/Abs", "/block/Clip", "last"]
    assert model.graph.nodes[1].outputs == ["b"]
    assert [each.numpy().dtype for each in model.graph.initializers] == [np.float32] * 2
    onnx.checker.check_model(ng.to_bytes(model), full_check=True)


def test_facts_follow_a_change():
    graph = Editor(ng.load(parsed(CHAIN))).main
    [relu] = graph.nodes("Relu")
    assert str(graph.type_of("y")) == "float32[4,n]"

    graph.replace(relu, graph.at(relu).Concat("a", "x", axis=1))

    assert str(graph.type_of("y")) == "float32[8,n]"


def test_facts_follow_a_change_into_and_out_of_subgraphs():
    editor = Editor(ng.load(parsed(NESTED)))
    main = editor.main
    [choice], [act] = main.nodes("If"), main.nodes("LeakyRelu")
    yes, _ = main.subgraphs(choice)
    assert str(yes.type_of("t")) == str(main.type_of("chosen")) == "float32[n,4]"

    main.replace(act, main.at(act).Unsqueeze("scaled", [0]))
    assert str(yes.type_of("t")) == str(main.type_of("chosen")) == "float32[1,n,4]"

    yes.set_input(yes.producer("t"), 0, "x")
    assert main.type_of("chosen").shape is None


def test_what_a_subgraph_no_longer_reads_goes():
    model = ng.load(parsed(NESTED))
    with Editor(model) as editor:
        for graph in editor.graphs():
            for node in graph.nodes("Neg", "Abs"):
                graph.set_input(node, 0, "x")

    assert [node.op for node in model.graph.nodes] == ["Mul", "If", "Loop"]


def test_operators_are_checked_and_a_refused_one_leaves_nothing():
    model = ng.load(parsed(CHAIN))
    before = ng.to_bytes(model)
    with Editor(model) as editor:
        op = editor.main.at(editor.main.producer("b"))
        for mistake in (
            lambda: op.Gelu("a"),
            lambda: op.Relu("c"),
            lambda: op.Add("a", np.int64(1)),
        ):
            with pytest.raises(ng.UsageError):
                mistake()

    assert ng.to_bytes(model) == before


def test_a_node_whose_output_is_used_is_not_erased():
    graph = Editor(ng.load(parsed(CHAIN))).main

    with pytest.raises(ng.UsageError, match="'b' is still used"):
        graph.erase(graph.producer("b"))


def test_a_node_added_at_the_end_is_sorted_in():
    model = ng.load(parsed(CHAIN))
    with Editor(model) as editor:
        graph = editor.main
        new = graph.builder().op.Neg("a", outputs="c")
        graph.replace_uses("a", new, but=[graph.producer(new)])

    assert [node.op for node in model.graph.nodes] == ["Mul", "Neg", "Relu", "Transpose"]


def test_a_recipe_is_evaluated_only_when_read():
    source, reads = ng.Tensor.from_numpy(np.arange(6000, dtype="f").reshape(2, 3000)), []

    def transposed(values):
        reads.append(values.shape)
        return values.T

    tensor = recipes.mapped(np.negative, recipes.derived(transposed, source, shape=(3000, 2)))

    assert reads == []
    np.testing.assert_array_equal(tensor.numpy(), -source.numpy().T, strict=True)


def test_a_long_chain_of_recipes_that_forks_is_read_at_once():
    tensor = ng.Tensor.from_numpy(np.ones(2000))
    for _ in range(600):
        tensor = recipes.derived(np.maximum, tensor, tensor)

    assert tensor.numpy().sum() == 2000


def test_a_graph_from_before_a_commit_is_refused():
    editor = Editor(ng.load(parsed(CHAIN)))
    graph = editor.main
    editor.commit()

    with pytest.raises(ng.UsageError, match="before the editor's last commit"):
        graph.rename("a", "c")
