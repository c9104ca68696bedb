"""A short, seeded round of what `make fuzz` does at length."""

from random import Random

import pytest

import netglass as ng
from fuzz import samples, targets
from fuzz.mutations import mutated
from fuzz.targets import TARGETS

ROUNDS = 60


def damaged(data, rng):
    """A few bytes replaced by others from the file, or by numbers that mark edges."""
    at, other = rng.randrange(len(data)), rng.randrange(len(data))
    patch = rng.choice([data[other : other + rng.choice([1, 4, 12])], b"\xff", b"\0", b"\x80", b""])
    return data[:at] + patch + data[at + rng.choice([len(patch), len(patch), 1]) :]


@pytest.mark.parametrize("name", TARGETS)
def test_a_changed_file_gives_results_or_our_errors(name):
    target, rng = TARGETS[name], Random(name)
    seeds = target.seeds(samples.own_models())
    assert all(map(target.run, seeds[:8]))

    outcomes = {target.run(damaged(rng.choice(seeds), rng)) for _ in range(ROUNDS)}
    for _ in range(ROUNDS // 2 if target.form else 0):
        if changed := mutated(rng.choice(seeds), target.form, rng):
            assert target.run(changed)

    assert outcomes == {True, False}


def test_a_target_lets_any_other_error_through(monkeypatch):
    monkeypatch.setattr(targets.ng, "profile", lambda model: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        TARGETS["binary"].run(ng.to_bytes(ng.Model(ng.Graph())))
