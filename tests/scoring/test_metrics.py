from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from harness import metrics
from harness.metrics import SCORE_WORDS
from harness.scoring.score import score

probabilities = st.one_of(st.floats(0, 1), st.sampled_from([0.0, 0.25, 0.5, 1.0]))
rows = st.lists(st.tuples(st.integers(0, 1), probabilities), min_size=1, max_size=60)


def arrays(pairs):
    y, p = zip(*pairs, strict=True)
    return np.array(y), np.array(p)


@given(rows)
def test_every_score_equals_scikit_learns(pairs):
    y, p = arrays([*pairs, (0, 0.4), (1, 0.7)])
    called = p > 0.5 + 1e-9
    assert vars(score(y, p, 0.5)) == pytest.approx(
        {
            "log_loss": reference.log_loss(y, p),
            "error": 1 - reference.accuracy_score(y, called),
            "auc": reference.roc_auc_score(y, p),
            "brier": reference.brier_score_loss(y, p),
            "balanced_error": 1 - reference.balanced_accuracy_score(y, called),
        },
        abs=1e-12,
    )
    counts = list(vars(metrics.confusion(y, p, 0.5)).values())
    assert counts == reference.confusion_matrix(y, called).ravel().tolist()


@given(rows, st.sampled_from(list(SCORE_WORDS)))
def test_row_losses_average_to_the_loss(pairs, name):
    y, p = arrays(pairs)
    mean = metrics.row_losses(name, y, p, 0.3).mean()
    assert mean == pytest.approx(metrics.loss(name, y, p, 0.3), abs=1e-12)


@given(rows, st.randoms(use_true_random=False))
def test_the_order_of_rows_changes_no_bit_of_a_score(pairs, random):
    shuffled = random.sample(pairs, len(pairs))
    assert score(*arrays(pairs), 0.5) == score(*arrays(shuffled), 0.5)


def test_a_confident_miss_costs_the_same_in_float32():
    assert metrics.log_loss([1], np.zeros(1, np.float32)) == pytest.approx(36.04365338911715)


def test_a_rounding_error_above_the_cutoff_is_not_a_yes():
    assert metrics.says_yes([0.2, 0.2 + 2e-14, 0.2 + 1e-8], 0.2).tolist() == [False, False, True]


def test_row_losses_for_auc_have_delongs_covariance(make_class):
    rows = make_class(300)
    entries = [rows.entry(0.5).round(1), rows.entry(1.0)]
    positive = rows.labels == 1
    wins = [(np.sign(np.subtract.outer(p[positive], p[~positive])) + 1) / 2 for p in entries]
    delong = np.cov([w.mean(axis=1) for w in wins]) / positive.sum()
    delong += np.cov([w.mean(axis=0) for w in wins]) / (~positive).sum()
    ours = np.cov([metrics.row_losses("auc", rows.labels, p, 0.5) for p in entries]) / 300
    assert ours == pytest.approx(delong, rel=1e-10)


def test_row_losses_for_balanced_error_have_the_variance_of_two_rates(make_class):
    rows = make_class(300)
    p = rows.entry(1.0)
    wrong = (p > 0.5) != rows.labels
    expected = sum(w.var(ddof=1) / len(w) / 4 for w in (wrong[rows.labels == k] for k in (0, 1)))
    losses = metrics.row_losses("balanced_error", rows.labels, p, 0.5)
    assert losses.var(ddof=1) / 300 == pytest.approx(expected)


@pytest.mark.parametrize("publishable", [True, False])
def test_points_on_the_curves_are_the_true_rates_at_their_cutoffs(make_class, publishable):
    rows = make_class(3000)
    y, p = rows.labels, rows.entry(0.5).round(2).clip(0.01)
    curves = metrics.curves(y, p, 0.337, publishable=publishable)
    assert 0.337 in curves.cutoffs and 10 <= len(curves.rows) <= 20
    for at, cutoff in enumerate(curves.cutoffs):
        assert curves.error[at] == pytest.approx(((p > cutoff) != y).mean(), abs=1e-4)
        assert curves.true_positive_rate[at] == pytest.approx((p > cutoff)[y == 1].mean(), abs=1e-4)
        assert curves.false_positive_rate[at] == pytest.approx(
            (p > cutoff)[y == 0].mean(), abs=1e-4
        )
    for at, (low, high) in enumerate(pairwise(curves.cutoffs)):
        inside = (low < p) & (p <= high)
        assert curves.rows[at] == inside.sum()
        assert curves.observed[at] == pytest.approx(y[inside].mean(), abs=1e-4)
        assert curves.predicted[at] == pytest.approx(p[inside].mean(), abs=1e-3)


@pytest.mark.parametrize("cutoff", [0.0, 0.013, 0.5, 0.905, 1.0])
def test_no_published_bin_is_small_or_of_one_class_even_less_the_confusion_matrix(
    make_class, cutoff
):
    published = 0
    for seed, size in enumerate([5, 30, 45, 60, 100, 200, 1000] * 6):
        rows = make_class(size, seed)
        y, p = rows.labels, rows.entry(1.0).round(seed % 3 + 1)
        if curves := metrics.curves(y, p, cutoff):
            published += 1
            edges = np.array(sorted({*curves.cutoffs[1:-1], cutoff}))
            bins = (edges + 1e-9).searchsorted(p)
            whole_sides = [p > cutoff, p <= cutoff]
            for inside in (bins == at for at in np.unique(bins)):
                if not any((inside == side).all() for side in whole_sides):
                    assert inside.sum() >= 20 and 3 <= y[inside].sum() <= inside.sum() - 3
            assert min(curves.rows) >= 20
    assert published >= 15


def test_a_perfect_or_constant_entry_has_no_published_curves(make_class):
    y = make_class(1000).labels
    assert metrics.curves(y, 0.1 + 0.8 * y, 0.5) is None
    assert metrics.curves(y, np.full(1000, 0.3), 0.5) is None
    assert metrics.curves(y, 0.1 + 0.8 * y, 0.5, publishable=False).error[1] == 0
