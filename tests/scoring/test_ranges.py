import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from projects import LOGISTIC
from scipy import stats

from harness import metrics
from harness.sample import Sample
from harness.scoring.ranges import _largest_differences, rank_ranges
from harness.scoring.score import Scorer


def ranges_of(losses, seed=0, groups=None):
    means = np.mean(losses, axis=1)
    order = means.argsort()
    found = rank_ranges(means[order], np.array(losses)[order], Sample(len(losses[0]), groups), seed)
    return [found[place] for place in order.argsort()]


def plain_ranges(losses, bar_factor, steps=100):
    """The method as it is written down, with its bar moved to allow for the luck of the draws."""
    means, covariance = losses.mean(axis=1), np.cov(losses) / losses.shape[1]
    variances = np.add.outer(*[covariance.diagonal()] * 2) - 2 * covariance
    errors = np.sqrt(variances + np.diag(np.full(len(means), np.inf)))
    draws = np.random.default_rng(1).multivariate_normal(0 * means, covariance, 5000)
    standardised = (draws[:, :, None] - draws[:, None, :]) / errors
    worse = np.zeros(errors.shape, dtype=bool)
    for _ in range(steps):
        bar = bar_factor * np.quantile(standardised[:, ~worse].max(axis=1), 0.95)
        before, worse = worse, worse | (np.subtract.outer(means, means) / errors > bar)
        if (before == worse).all():
            break
    return np.column_stack([1 + worse.sum(axis=1), len(means) - worse.sum(axis=0)])


def test_ranges_agree_with_a_plain_statement_of_the_method(make_class):
    rows = make_class(4000)
    entries = [rows.entry(noise) for noise in np.linspace(0.1, 1.5, 25)]
    losses = np.array([metrics.row_losses("log_loss", rows.labels, p, 0.5) for p in entries])
    ours = np.array(ranges_of(losses))
    narrow, wide = plain_ranges(losses, 0.97), plain_ranges(losses, 1.03)
    assert (wide[:, 0] <= ours[:, 0]).all() and (ours[:, 0] <= narrow[:, 0]).all()
    assert (narrow[:, 1] <= ours[:, 1]).all() and (ours[:, 1] <= wide[:, 1]).all()


def test_the_largest_differences_leave_out_decided_pairs_in_a_class_of_several_strips():
    random = np.random.default_rng(0)
    draws, weights = random.normal(size=(70, 150)), random.random((150, 150))
    weights, worse = weights + weights.T, np.tril(random.random((150, 150)) < 0.7, -1)
    pairs = (draws[:, :, None] - draws[:, None, :]) * weights
    assert (_largest_differences(draws, weights, worse) == pairs[:, ~worse].max(axis=1)).all()


def test_decided_pairs_lower_the_bar_for_the_rest():
    noise = np.random.default_rng(0).normal(size=(6, 2000))
    noise -= noise.mean(axis=1, keepdims=True)
    error = (noise[1] - noise[0]).std() / np.sqrt(2000)
    losses = noise + np.array([0, 2.75 * error, 1, 2, 3, 4])[:, None]
    assert plain_ranges(losses, 1.0, steps=1)[0].tolist() == [1, 2]
    assert ranges_of(losses)[0] == (1, 1)


@pytest.mark.parametrize("name", ["log_loss", "error", "auc"])
def test_ranges_cover_every_true_rank_in_95_percent_of_simulated_classes(make_class, name):
    # The population is a large synthetic table, and each simulated test set is drawn from it.
    population = make_class(100_000)
    entries = np.array([population.entry(noise) for noise in (0.3, 0.35, 0.4, 0.45, 0.7, 1.0, 2.0)])
    truth = np.argsort(np.argsort([metrics.loss(name, population.labels, p, 0.5) for p in entries]))
    covered, widths = [], []
    for seed in range(200):
        drawn = population.random.integers(100_000, size=800)
        y = population.labels[drawn]
        losses = [metrics.row_losses(name, y, p[drawn], 0.5) for p in entries]
        low, high = np.array(ranges_of(losses, seed)).T
        covered.append(((low <= truth + 1) & (truth + 1 <= high)).all())
        widths.append((high - low).mean())
    assert np.mean(covered) >= 0.95
    assert np.mean(widths) < 5, "ranges of 1 to 7 would cover anything"


def test_equally_good_entries_are_told_apart_about_one_time_in_twenty():
    random = np.random.default_rng(0)
    told_apart = [
        set(ranges_of(random.normal(size=(5, 300)) + random.normal(size=300), seed)) != {(1, 5)}
        for seed in range(600)
    ]
    assert 0.025 < np.mean(told_apart) < 0.075


def test_gain_intervals_cover_the_true_gain_about_95_percent_of_the_time(make_class):
    population = make_class(100_000)
    p = population.entry(0.8)

    def gains(rows):
        scorer = Scorer(population.labels[rows], 0.3, 0.5)
        return scorer.gains(p[rows], scorer.score(p[rows]))

    samples = [gains(population.random.integers(100_000, size=800)) for _ in range(1000)]
    for name, true in gains(slice(None)).items():
        assert 0.93 < np.mean([s[name].low <= true.value <= s[name].high for s in samples]) < 0.97


def test_a_difference_without_any_spread_is_a_tie():
    same = np.random.default_rng(0).random(500)
    assert ranges_of([same, same, same + 0.1]) == [(1, 3)] * 3
    assert ranges_of([np.full(7, 0.1), np.full(7, 0.7)]) == [(1, 2)] * 2


def test_the_draws_behind_the_ranges_do_not_depend_on_blas_threads():
    script = """
import hashlib, numpy as np
from harness.scoring import ranges
whole = ranges._in_whole_units(np.random.default_rng(0).normal(size=(301, 3001)))[0]
whole[7] = whole[3]
products = ranges._products(whole.astype(np.float32))
exact = whole.astype(np.float32).astype(np.int64)
assert (products[:9] == exact[:9] @ exact.T).all()
print(hashlib.sha256(products.tobytes() + ranges._normal_draws(products, 0).tobytes()).hexdigest())
"""
    digests = {
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"OPENBLAS_NUM_THREADS": threads}
        )
        for threads in ("1", "2")
    }
    assert len(digests) == 1


def visits(random, sizes):
    """Synthetic patients who tend to repeat their label, and five equally good entries that each
    misjudge a patient in the same way at every visit."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    log_odds = random.normal(-1, 1.5, len(sizes))[groups]
    labels = log_odds + random.logistic(size=len(sizes))[groups] + random.normal(size=len(groups))
    misjudged = log_odds + random.normal(size=(5, len(sizes)))[:, groups]
    return groups, labels > 0, 1 / (1 + np.exp(-misjudged))


GROUP_SIZES = {
    "patients": [1, 1, 2, 3, 13] * 40,
    "a few clinics": [60] * 8,
    "one large group": [200] + [2] * 150,
}


@pytest.mark.parametrize(
    ("shape", "name"),
    [*((shape, "log_loss") for shape in GROUP_SIZES), ("patients", "auc"), ("patients", "error")],
)
def test_ranges_hold_where_rows_come_in_groups(shape, name):
    random, covered = np.random.default_rng(0), []
    for seed in range(200):
        groups, y, entries = visits(random, GROUP_SIZES[shape])
        losses = [metrics.row_losses(name, y, p, 0.5) for p in entries]
        covered.append([set(ranges_of(losses, seed, g)) == {(1, 5)} for g in (groups, None)])
    grouped, as_independent = np.mean(covered, axis=0)
    assert grouped >= 0.92 and as_independent < 0.5
    assert shape != "patients" or grouped < 0.99, "ranges that never decide would cover anything"


@pytest.mark.parametrize("name", ["auc", "balanced_error"])
def test_ranges_hold_with_a_handful_of_positives(make_class, name):
    covered = []
    for seed in range(150):
        rows = make_class(300, seed)
        rows.labels[np.flatnonzero(rows.labels)[6:]] = 0
        board = rows.rank({team: rows.entry(0.7) for team in "abcde"}, rank_by=name)
        covered.append(all((e.rank_low, e.rank_high) == (1, 5) for e in board.entries))
    assert np.mean(covered) >= 0.95


def test_gain_intervals_hold_where_rows_come_in_groups():
    random = np.random.default_rng(0)

    def gains(repeats):
        groups, y, entries = visits(random, GROUP_SIZES["patients"] * repeats)
        scorer = Scorer(y, 0.3, 0.5, groups=groups)
        return scorer.gains(entries[0], scorer.score(entries[0]))

    samples = [gains(1) for _ in range(1000)]
    for name, true in gains(500).items():
        assert 0.93 < np.mean([s[name].low <= true.value <= s[name].high for s in samples]) < 0.98


def test_the_error_over_groups_is_the_jackknifes_and_the_bar_is_students():
    random = np.random.default_rng(0)
    groups, values = 7 * random.geometric(0.2, 300), random.normal(size=300)
    without = [values[groups != group].mean() for group in np.unique(groups)]
    jackknife = np.sqrt((len(without) - 1) * np.var(without))
    assert Sample(300, groups).standard_error(values) == pytest.approx(jackknife)
    for count in (5, 10, 100):
        widened = Sample(300, np.arange(300) % count).widen(stats.norm.ppf(0.975))
        assert widened == pytest.approx(stats.t.ppf(0.975, count - 1), rel=0.01)


@pytest.mark.parametrize("groups", [np.arange(300), np.zeros(300, int)], ids=["all apart", "one"])
def test_groups_that_say_nothing_leave_the_rows_independent(groups):
    values, sample = np.random.default_rng(0).normal(size=300), Sample(300, groups)
    assert sample.standard_error(values) == pytest.approx(stats.sem(values))
    assert sample.widen(2.0) == 2.0


def test_repeating_each_patients_row_narrows_nothing_once_the_group_is_named(project):
    for name in ("train", "test"):
        path = project.folder / f"data/{name}.csv"
        table = pd.read_csv(path).rename(columns={"id": "patient"})
        pd.concat([table] * 4, ignore_index=True).to_csv(path, index_label="id")
    project.submit("ours", LOGISTIC)
    project.add_rules('drop = ["patient"]')

    def margin():
        project.harness("run")
        gain = project.results()["ours"]["gain"]["log_loss"]
        return gain["high"] - gain["value"]

    as_independent = margin()
    project.add_rules('[tuning]\ngroup = "patient"')
    assert margin() / as_independent == pytest.approx(2, rel=0.02)
