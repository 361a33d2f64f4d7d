import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.competition.folds import make_folds
from harness.errors import InputError
from harness.records import Split

counts, seeds, sizes = st.integers(2, 7), st.integers(0, 2**32 - 1), st.integers(300, 900)


def split_of(labels, **columns):
    return Split(pd.DataFrame(), pd.Series(labels), pd.DataFrame(), "y", **columns)


def labels_of(rows, seed):
    return (np.random.default_rng(seed).random(rows) < 0.4).astype(int)


@given(sizes, counts, seeds)
def test_stratified_folds_hold_out_each_row_once_and_each_class_evenly(rows, count, seed):
    labels = labels_of(rows, seed)
    folds = make_folds(split_of(labels), count, seed)
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(rows))
    assert all(sorted([*fit, *held]) == list(range(rows)) for fit, held in folds)
    assert np.ptp([np.bincount(labels[held]) for _, held in folds], axis=0).max() <= 1


def test_the_seed_alone_decides_the_folds():
    split = split_of(labels_of(100, 0))
    first, again, other = (make_folds(split, 5, seed)[0][1].tolist() for seed in (1, 1, 2))
    assert first == again != other


@given(sizes, counts, seeds)
def test_a_group_is_never_on_both_sides(rows, count, seed):
    groups = np.random.default_rng(seed).integers(0, 80, rows) * 7
    folds = make_folds(split_of(labels_of(rows, seed), groups=groups), count, seed)
    assert not any(set(groups[fit]) & set(groups[held]) for fit, held in folds)
    assert sum(len(held) for _, held in folds) == rows
    assert max(len(held) for _, held in folds) < 1.3 * rows / count


@given(sizes, counts, seeds, st.booleans())
def test_time_ordered_folds_fit_only_on_the_past(rows, count, seed, grouped):
    random = np.random.default_rng([seed, 1])
    times = random.integers(0, 40, rows)
    groups = random.integers(0, 5 * rows, rows) if grouped else np.arange(rows)
    split = split_of(labels_of(rows, seed), times=times, groups=groups if grouped else None)
    folds = make_folds(split, count, seed)
    assert len(folds) == count
    for fit, held in folds:
        assert times[fit].max() < times[held].min()
        assert not set(groups[fit]) & set(groups[held])


@pytest.mark.parametrize(
    ("labels", "columns", "words"),
    [
        ([0] * 20 + [1] * 3, {}, "positive class in 3 of its rows"),
        ([0, 1] * 20, {"groups": np.arange(40) // 10}, "in 4 of its groups"),
        ([0, 1] * 20, {"times": np.arange(40) // 10}, "has 4 different values"),
        ([0] * 20 + [1] * 20, {"times": np.arange(40)}, "Fold 1 of 5 has no positive row"),
    ],
)
def test_folds_that_cannot_be_made_are_refused_with_the_cause(labels, columns, words):
    with pytest.raises(InputError, match=words):
        make_folds(split_of(labels, **columns), 5, 0)
