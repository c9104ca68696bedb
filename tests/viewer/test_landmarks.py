"""An edit made again on a new export finds the same node, or none."""

import random

import pytest

import netglass as ng
from netglass.graph.scope import ScopeTree
from netglass.viewer.landmarks import Survey
from tests.support.models import chain_model


def found_again(before, position, after):
    old, new = (Survey(ScopeTree(ng.load(chain_model(ops)))) for ops in (before, after))
    found = new.find(old.landmark(old.tree.main, position), is_same_export=False)
    return found and found[1]


@pytest.mark.parametrize(
    ("before", "position", "after", "expected"),
    [
        ("Neg Tanh Abs", 1, "Relu Neg Tanh Abs", 2),
        ("Neg Tanh Abs", 1, "Sin Tanh Abs", 1),
        ("Neg Tanh Abs", 1, "Tanh Neg Tanh Abs", 2),
        ("Tanh Tanh Tanh Tanh", 1, "Tanh Tanh Tanh Tanh", 1),
        ("Tanh Tanh Tanh Tanh", 1, "Tanh Tanh Tanh Tanh Tanh", None),
        ("Neg Tanh Abs", 1, "Neg Abs", None),
        ("Neg Tanh Abs Sin", 1, "Neg Abs Sin Tanh", None),
        ("Neg Tanh Tanh Abs", 1, "Neg Tanh Abs", None),
    ],
)
def test_numbered_nodes(before, position, after, expected):
    assert found_again(before.split(), position, after.split()) == expected


def test_new_nodes_of_other_kinds_never_lead_to_the_wrong_node():
    rng, found = random.Random(0), 0
    for _ in range(200):
        before = rng.choices(["Neg", "Tanh", "Abs"], k=8)
        position, at = rng.randrange(8), rng.randrange(9)

        again = found_again(before, position, [*before[:at], "Sin", *before[at:]])

        assert again in (None, position + (at <= position))
        found += again is not None
    assert found > 150
