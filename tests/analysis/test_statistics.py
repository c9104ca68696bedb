import ml_dtypes
import numpy as np
import pytest

import netglass as ng


def statistics(values):
    return ng.tensor_statistics(ng.Tensor.from_numpy(values))


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int8, ml_dtypes.bfloat16, bool])
def test_statistics_over_many_blocks_are_numpys(dtype):
    ramp = np.linspace(-40, 90, 1_000_003)
    values = (ramp + np.random.default_rng(0).standard_normal(ramp.size)).round(1).astype(dtype)
    exact = values.astype(np.float64)

    found = statistics(values)

    assert (found.min, found.max, found.zeros) == (exact.min(), exact.max(), (exact == 0).sum())
    assert (found.mean, found.std) == pytest.approx((exact.mean(), exact.std()), rel=1e-9)


def test_values_that_are_not_finite_are_counted_apart():
    found = statistics(np.float32([1, np.nan, 3, np.inf, -np.inf]))

    assert (found.min, found.max, found.mean, found.nan, found.inf) == (1, 3, 2, 1, 2)


def test_extreme_values_stay_exact():
    assert statistics(np.uint64([2**64 - 1, 1])).max == 2**64 - 1
    assert statistics(np.int64([-(2**63), 1])).min == -(2**63)
    found = statistics(np.float64([1.7e308, 1.7e308, -1.7e308, -1.7e308]))
    assert (found.mean, found.std) == (0, pytest.approx(1.7e308))


@pytest.mark.parametrize("values", [np.zeros((0, 3)), np.float32([np.nan]), ["text"]])
def test_without_finite_numbers_there_are_no_extremes(values):
    found = statistics(values)

    assert (found.min, found.max, found.mean, found.count) == (None, None, None, np.size(values))
