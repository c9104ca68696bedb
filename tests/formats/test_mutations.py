"""A short, seeded round of what `make fuzz` does at length."""

from collections import Counter
from random import Random

import pytest

import netglass as ng
from fuzz import samples, targets
from fuzz.mutations import damaged, mutated
from fuzz.targets import TARGETS
from tests.support.random_protos import random_model


def seeds_of(target):
    protos = (random_model(seed).SerializeToString() for seed in range(12))
    return target.seeds(samples.own_models() + [data for data in protos if len(data) < 4000])


@pytest.mark.slow
@pytest.mark.parametrize("name", TARGETS)
def test_damaged_bytes_give_a_model_or_our_error(name):
    target, rng = TARGETS[name], Random(name)
    seeds = seeds_of(target)

    opened = Counter(target.read(damaged(rng.choice(seeds), rng)) is not None for _ in range(500))

    assert min(opened[True], opened[False]) >= 10


@pytest.mark.slow
@pytest.mark.parametrize("name", TARGETS)
def test_a_changed_model_gives_results_or_our_errors(name):
    target, rng = TARGETS[name], Random(name)
    seeds = target.seeds(samples.own_models())
    assert all(map(target.run, seeds[:8]))

    for _ in range(30):
        target.run(damaged(rng.choice(seeds), rng))
        if target.form and (changed := mutated(rng.choice(seeds), target.form, rng)):
            assert target.run(changed)


def test_a_target_lets_any_other_error_through(monkeypatch):
    monkeypatch.setattr(targets.ng, "profile", lambda model: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        TARGETS["binary"].run(ng.to_bytes(ng.Model(ng.Graph())))
