"""On random graphs with subgraphs and functions, tidying and renaming change no result."""

import random

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import netglass as ng
from netglass.edit import ExtractNodes, MergeWeights, Prune, Sort, Step
from netglass.graph.scope import ScopeTree
from tests.edit.support import assert_same_results, edited, feeds_for, results, with_outputs
from tests.support.models import onnx_model, value

SEEDS = range(20)
BOOL, INT64 = onnx.TensorProto.BOOL, onnx.TensorProto.INT64
ODD = ["a=b", "c,d", "e f", "g\\", "h:0", "\\=", "ü", "-x", "i\n"]


class RandomGraphs:
    """Siblings reuse names, loop inputs hide outer ones, and many nodes and weights are dead."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.functions = []
        for number in range(3):
            nodes, _, result = self.body(["p", "q"], depth=1, has_weights=False)
            imports = [helper.make_opsetid("", 17), helper.make_opsetid("local", 1)]
            inputs = ["p", "q", "flag", "turns"]
            function = helper.make_function("local", f"F{number}", inputs, [result], nodes, imports)
            self.functions.append(function)
        nodes, weights, result = self.body(["x"], depth=0)
        weights.append(numpy_helper.from_array(np.int64(2), "turns"))
        inputs, outputs = [value("x", [2]), value("flag", [], BOOL)], [value(result, [2])]
        self.model = onnx_model(
            nodes, inputs, outputs, weights, functions=self.functions, opset_imports=imports
        )

    def body(self, visible, depth, has_weights=True):
        rng, nodes = self.rng, []
        weights = [
            numpy_helper.from_array(np.float32([rng.randrange(2), 0.5]), f"w{depth}.{number}")
            for number in range(rng.randrange(4) * has_weights)
        ]
        visible = [*visible, *(weight.name for weight in weights)]
        for number in range(rng.randint(2, 6)):
            name = f"{rng.choice(ODD)}{depth}.{number}"
            nodes.append(self.node(visible, name, depth, has_weights))
            nodes[-1].name = rng.choice(["", f"node {name}"])
            visible.append(name)
        return nodes, weights, name

    def node(self, visible, name, depth, has_weights):
        rng = self.rng
        first, second = rng.choice(visible[-2:]), rng.choice(visible)
        kind = rng.choice(["Add", "Sub", "Max", "call", *["If", "Loop"] * (depth < 2)])
        if kind == "If":
            branches = {
                each: self.subgraph(visible, depth, has_weights, [], [])
                for each in ("then_branch", "else_branch")
            }
            return helper.make_node("If", ["flag"], [name], **branches)
        if kind == "Loop":
            state, go = rng.choice([f"state{depth}", visible[0]]), f"go{depth}"
            inputs = [value(f"i{depth}", [], INT64), value(go, [], BOOL), value(state, [2])]
            body = self.subgraph([*visible, state], depth, has_weights, inputs, inputs[1:2])
            return helper.make_node("Loop", ["turns", "", first], [name], body=body)
        if kind == "call" and self.functions:
            called, inputs = rng.choice(self.functions).name, [first, second, "flag", "turns"]
            return helper.make_node(called, inputs, [name], domain="local")
        return helper.make_node(kind.replace("call", "Add"), [first, second], [name])

    def subgraph(self, visible, depth, has_weights, inputs, outputs):
        nodes, weights, result = self.body(visible, depth + 1, has_weights)
        return helper.make_graph(nodes, "inner", inputs, [*outputs, value(result, [2])], weights)


def graphs_of(body):
    yield body
    for attribute in (each for node in body.node for each in node.attribute if each.HasField("g")):
        yield from graphs_of(attribute.g)


def all_graphs(proto):
    return [graph for root in (proto.graph, *proto.functions) for graph in graphs_of(root)]


def read_names(body):
    outputs = (getattr(each, "name", each) for graph in graphs_of(body) for each in graph.output)
    return {*outputs, *(name for g in graphs_of(body) for node in g.node for name in node.input)}


@pytest.mark.parametrize("seed", SEEDS)
def test_renaming_keeps_results(seed):
    before, rng = RandomGraphs(seed).model, random.Random(seed)
    scopes = ScopeTree(ng.load(before)).walk()
    values = [(str(s.address), name) for s in scopes for name in (*s.given, *s.producer)]
    chosen = [(*each, f"{rng.choice(ODD)}new{at}") for at, each in enumerate(rng.sample(values, 9))]

    after = edited(before, *(Step.of("--rename", f"{at}:{old}", new) for at, old, new in chosen))

    assert_same_results(before, after)
    assert all(new.encode() in after.SerializeToString() for *_, new in chosen)


@pytest.mark.parametrize("seed", SEEDS)
def test_sorting_a_shuffled_model_keeps_results(seed):
    before, shuffled = RandomGraphs(seed).model, RandomGraphs(seed).model
    for graph in reversed(all_graphs(shuffled)):
        order = random.Random(seed).sample(list(graph.node), len(graph.node))
        nodes = [onnx.NodeProto.FromString(node.SerializeToString()) for node in order]
        del graph.node[:]
        graph.node.extend(nodes)

    assert_same_results(before, edited(shuffled, Sort()))
    assert edited(before, Sort()) == before


@pytest.mark.parametrize("seed", SEEDS)
def test_pruning_keeps_results_and_leaves_nothing_unread(seed):
    before = RandomGraphs(seed).model

    after = edited(before, Prune())

    assert_same_results(before, after)
    called = {node.op_type for graph in all_graphs(after) for node in graph.node}
    assert {function.name for function in after.functions} <= called
    for graph in all_graphs(after):
        weights = [weight.name for weight in getattr(graph, "initializer", ())]
        assert {*weights, *(node.output[0] for node in graph.node)} <= read_names(graph)


@pytest.mark.parametrize("seed", SEEDS)
def test_merging_keeps_results_and_one_of_each_weight(seed):
    before = RandomGraphs(seed).model

    after = edited(before, MergeWeights())

    assert_same_results(before, after)
    old, new = (
        [weight.raw_data for graph in graphs_of(each.graph) for weight in graph.initializer]
        for each in (before, after)
    )
    assert sorted(new) == sorted(set(old))


@pytest.mark.parametrize("seed", SEEDS)
def test_any_selection_of_nodes_computes_what_it_did(seed):
    before, rng = RandomGraphs(seed).model, random.Random(seed)
    count = len(before.graph.node)
    chosen = rng.sample(range(count), rng.randint(1, count))
    feeds, inner = feeds_for(before, seed), [node.output[0] for node in before.graph.node[:-1]]
    known = feeds | results(with_outputs(before, inner), feeds, optimise=False)

    part = edited(before, ExtractNodes([f"graph.node[{position}]" for position in chosen]))

    assert len(part.graph.node) == len(chosen)
    for name, found in results(part, {v.name: known[v.name] for v in part.graph.input}).items():
        np.testing.assert_allclose(found, known[name], atol=1e-6)
