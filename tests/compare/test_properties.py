"""Random edits to random graphs are reported, and nothing else is."""

import random

import pytest

import netglass as ng
from netglass.compare.report.merging import merge
from netglass.graph.order import first_early_read
from netglass.graph.scope import ScopeTree
from tests.compare.random_edits import Expected, disguised, edited, random_model

SEEDS = range(120)


def found_in(before, after, old_names=None):
    found = ng.diff(ng.load(before), ng.load(after))
    added, changed = (
        {old_names[node.name] if old_names else node.name for node in nodes}
        for nodes in (found.added, found.changed)
    )
    assert (found.interface, found.properties) == ([], [])
    assert (found.added_weights, found.removed_weights) == ([], [])
    return Expected(
        added, {n.name for n in found.removed}, changed, {w.name for w in found.weights}
    )


def edits(seed, learnt):
    rng = random.Random(seed)
    model = random_model(rng, rng.randint(3, 40), learnt=learnt)
    return model, *edited(model, rng, rng.randint(1, 4)), rng


@pytest.mark.parametrize("learnt", [0, 0.3])
def test_exactly_the_edits_are_reported(learnt):
    for seed in SEEDS:
        before, after, expected, _ = edits(seed, learnt)

        assert found_in(before, after) == expected, seed


@pytest.mark.parametrize("reuse_names", [False, True])
def test_other_names_and_another_order_change_no_node(reuse_names):
    for seed in SEEDS:
        rng = random.Random(seed)
        model = random_model(rng, rng.randint(8, 60), learnt=rng.choice([0, 0.3]))
        after, _ = disguised(model, rng, reuse_names=reuse_names)

        found = ng.diff(ng.load(model), ng.load(after))

        assert (found.only_renamed, found.identical) == (True, False), seed


@pytest.mark.parametrize("reuse_names", [False, True])
def test_one_edit_is_found_among_other_names(reuse_names):
    """Without names, either of two like nodes in a row may be the one removed: so count them."""
    for seed in SEEDS:
        rng = random.Random(seed)
        before = random_model(rng, rng.randint(10, 40))
        after, expected = edited(before, rng, 1)

        found = found_in(before, *disguised(after, rng, reuse_names=reuse_names))

        assert len(found.removed) == len(expected.removed), seed
        assert len(found.changed) == len(expected.changed), seed
        assert (found.added, found.weights) == (expected.added, expected.weights), seed


def test_a_merged_model_holds_both_and_is_wired_in_order():
    for seed in SEEDS:
        before, after, expected, _ = edits(seed, 0.3)
        after.graph.node.sort(key=lambda node: (int(node.name.rpartition("n")[2]), node.name))
        first, second = ng.load(before), ng.load(after)

        merged = merge(first, second)

        graph = merged.model.graph
        scope, names = ScopeTree(merged.model).main, {node.name for node in graph.nodes}
        assert names == {node.name for node in after.graph.node} | expected.removed, seed
        assert all(scope.defines(name) for node in graph.nodes for name in node.inputs), seed
        assert first_early_read(scope) is None, seed
        readers = {node.name for node in graph.nodes if expected.weights & {*node.inputs}}
        assert {name: mark.kind for name, mark in merged.nodes.items()} == {
            **dict.fromkeys(expected.added, "added"),
            **dict.fromkeys(expected.removed, "removed"),
            **dict.fromkeys(expected.changed | readers, "changed"),
        }, seed
        assert (first, second) == (ng.load(before), ng.load(after)), seed
