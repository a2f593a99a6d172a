"""The intervals that hold however often one looks."""

import math

import numpy as np
import pytest

from routerlib.plumbing.sequences import difference_of_rates, ratio_of_means, rows_needed

IS_SECOND = np.arange(40) % 2 == 1
ALL_ALIKE = np.zeros(40, int)


def test_without_strata_the_ratio_is_that_of_the_means():
    values = np.random.default_rng(0).lognormal(size=40)
    is_second = np.arange(40) < 12
    ratio = ratio_of_means(values, is_second, ALL_ALIKE)
    assert ratio.value == pytest.approx(values[:12].mean() / values[12:].mean())
    assert ratio.low < ratio.value < ratio.high


def test_swapping_or_scaling_a_group_moves_the_whole_interval():
    rng = np.random.default_rng(0)
    values, strata = rng.lognormal(size=40), rng.integers(3, size=40)
    value, low, high = ratio_of_means(values, IS_SECOND, strata)
    assert ratio_of_means(values, ~IS_SECOND, strata) == pytest.approx((1 / value, 1 / high, 1 / low))
    scaled = values * np.where(IS_SECOND, 50, 1)
    assert ratio_of_means(scaled, IS_SECOND, strata) == pytest.approx((50 * value, 50 * low, 50 * high))


def test_many_small_savings_do_not_hide_a_loss_where_the_money_is():
    is_second, strata = np.arange(400) % 2 == 1, (np.arange(400) < 20).astype(int)
    values = np.where(strata, np.where(is_second, 200, 100), np.where(is_second, 0.5, 1))
    ratio = ratio_of_means(values, is_second, strata)
    assert ratio.value < 1 < ratio.high


def test_a_difference_of_rates_by_hand():
    amounts = np.tile([0, 0, 0, 2], 10)  # of 2 each, so none of the first group's and half of the second's
    margin = math.sqrt((1 + 50 / 40) * math.log((1 + 40 / 50) / 0.05**2)) * math.sqrt(20 * 40 / 39 / 4) / 20
    assert difference_of_rates(amounts, np.full(40, 2), IS_SECOND, ALL_ALIKE) == pytest.approx(
        (0.5, 0.5 - margin, 0.5 + margin)
    )


def test_the_planned_rows_show_a_difference_eight_times_in_ten():
    rng, rows = np.random.default_rng(0), rows_needed(0.25)
    is_second, ones = np.arange(rows) % 2 == 1, np.ones(rows, int)
    runs = rng.normal(size=(400, rows)) + 0.5 * is_second
    assert 0.74 < np.mean([difference_of_rates(run, ones, is_second, ones).low > 0 for run in runs]) < 0.86


def test_many_looks_at_equal_groups_are_seldom_wrong():
    rng, wrong = np.random.default_rng(0), 0
    for _ in range(60):
        values, is_second, strata = rng.lognormal(size=300), rng.random(300) < 0.5, rng.integers(4, size=300)
        looks = [ratio_of_means(values[:n], is_second[:n], strata[:n]) for n in range(30, 301, 30)]
        wrong += any(not look.low <= 1 <= look.high for look in looks)
    assert wrong <= 3
