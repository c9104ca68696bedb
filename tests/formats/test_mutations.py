"""A short, seeded round of what `make fuzz` does at length."""

from collections import Counter
from random import Random

import pytest

import netglass as ng
from fuzz import files, samples
from fuzz.conversions import ConversionTarget
from fuzz.mutations import damaged, mutated
from fuzz.target import WrongResultError
from fuzz.targets import CONVERSION_TARGETS, FILE_TARGETS, TARGETS
from tests.support.random_protos import random_model


def seeds_of(target):
    protos = (random_model(seed).SerializeToString() for seed in range(12))
    return target.seeds(samples.own_models() + [data for data in protos if len(data) < 4000])


@pytest.mark.slow
@pytest.mark.parametrize("name", FILE_TARGETS)
def test_damaged_bytes_give_a_model_or_our_error(name):
    target, rng = TARGETS[name], Random(name)
    seeds = seeds_of(target)

    opened = Counter(target.read(damaged(rng.choice(seeds), rng)) is not None for _ in range(500))

    assert min(opened[True], opened[False]) >= 10


@pytest.mark.slow
@pytest.mark.parametrize("name", FILE_TARGETS)
def test_a_changed_model_gives_results_or_our_errors(name):
    target, rng = TARGETS[name], Random(name)
    seeds = [each for each in target.seeds(samples.own_models()) if each != samples.lone_tensor()]
    assert all(map(target.run, seeds[:8]))

    for _ in range(30):
        target.run(damaged(rng.choice(seeds), rng))
        if target.form and (changed := mutated(rng.choice(seeds), target.form, rng)):
            assert target.run(changed)


def test_a_target_lets_any_other_error_through(monkeypatch):
    monkeypatch.setattr(files.ng, "profile", lambda model: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        TARGETS["binary"].run(ng.to_bytes(ng.Model(ng.Graph())))


@pytest.mark.parametrize("name", ["flags", "side-files", "http"])
def test_damaged_arguments_work_or_give_our_error(name):
    target, rng = TARGETS[name], Random(name)
    seeds = target.seeds([])

    accepted = Counter(target.run(damaged(rng.choice(seeds), rng)) for _ in range(150))

    assert min(accepted[True], accepted[False]) >= 10


@pytest.mark.parametrize("name", CONVERSION_TARGETS)
def test_most_changed_models_still_run_and_keep_their_results(name):
    target, rng = TARGETS[name], Random(name)

    compared = Counter(target.run(target.mutated(data, rng)) for data in samples.random_graphs(16))

    assert compared[True] >= 4


@pytest.mark.parametrize(
    ("step", "kind"),
    [
        (("--remove-node", "graph.node[1]"), "differs Add"),
        (("--set-input", "graph.node[1]:1=w"), "shape-mismatch"),
    ],
)
def test_a_conversion_that_changes_or_breaks_the_model_is_a_fault(step, kind):
    model = b"""<ir_version: 8, opset_import: ["" : 17]> g (float[1,2] x) => (float[1,2] y)
        <float[2] b = {1, 2}, float[3] w = {1, 2, 3}> { h = Neg(x) y = Add(h, b) }"""
    target = ConversionTarget(lambda rng: ng.edit.Step(*step).edit())

    with pytest.raises(WrongResultError) as raised:
        target.run(ng.to_bytes(ng.load(model)))

    assert raised.value.kind.startswith(kind)
