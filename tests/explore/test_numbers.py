import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from projects import synthetic_table
from scipy.stats import ks_2samp
from statsmodels.stats.outliers_influence import variance_inflation_factor
from wcwidth import wcswidth

from harness.analysis.explore import Labelled, explore
from harness.analysis.explore_tallies import largest_gap, tally
from harness.reports.explore import exploration_text


def look(X, positive, top=30, **others):
    positive = np.asarray(positive, dtype=bool)
    classes = np.where(positive, "Yes", "No").astype(object)
    found = explore(
        Labelled(X, positive, classes, "y", "Yes", "No"), others, title="Synthetic", seed=0, top=top
    )
    json.dumps(asdict(found), allow_nan=False)
    assert max(map(wcswidth, exploration_text(found).splitlines())) <= 100
    return found


def named(items):
    return {item.name: item for item in items}


def features(rows, seed):
    table = synthetic_table(rows, seed)
    X = table[["a", "b", "colour"]].assign(near_a=table["a"] + 0.2 * np.sin(np.arange(rows)))
    X.loc[::10, ["b", "colour"]] = np.nan
    return X, (table["y"] == "Yes").to_numpy()


@pytest.fixture(scope="module")
def case():
    X, positive = features(2000, 1)
    moved = features(600, 3)[0]
    moved["b"] += 1.5
    moved.loc[:119, "colour"] = "mauve"
    return X, positive, moved, look(X, positive, test=features(800, 2)[0], unlabelled=moved)


def test_summaries_agree_with_pandas(case):
    X, positive, _, found = case
    b = named(found.columns)["b"]
    assert (b.missing, b.missing_share, b.distinct) == (200, 0.1, X["b"].nunique())
    for moments, rows in ((b.positive, positive), (b.negative, ~positive)):
        assert (moments.mean, moments.sd) == pytest.approx(
            (X["b"][rows].mean(), X["b"][rows].std())
        )
    expected = X.assign(y=positive)[list(found.correlations.names)].corr().to_numpy()
    assert np.array(found.correlations.values) == pytest.approx(expected)
    colour = named(found.details)["colour"]
    counts = {g.label: [g.negatives, g.positives] for g in colour.groups if g.rows}
    assert counts == pd.crosstab(positive, X["colour"]).to_dict("list")
    assert colour.missing.rows == 200


def test_vif_and_curves_agree_with_statsmodels(case):
    X, positive, _, found = case
    numbers = X[["a", "b", "near_a"]]
    design = sm.add_constant(numbers.fillna(numbers.median())).to_numpy()
    expected = [variance_inflation_factor(design, at) for at in (1, 2, 3)]
    assert [named(found.columns)[name].vif for name in numbers] == pytest.approx(expected)
    known = X["b"].notna()
    fit = sm.Logit(positive[known], sm.add_constant(X["b"][known])).fit(disp=0)
    curve = named(found.details)["b"].curve
    assert [curve.intercept, curve.slope] == pytest.approx(fit.params.tolist())


def test_moved_rows_are_noticed_and_like_rows_are_not(case):
    X, _, moved, found = case
    test, unlabelled = found.comparisons
    assert (test.differs, unlabelled.differs) == (False, True)
    assert abs(test.auc - 0.5) < 0.05 and unlabelled.auc > 0.8
    clear = {(c.name, name) for c in found.columns for name, s in c.shifts.items() if s.clear}
    assert clear == {("b", "unlabelled"), ("colour", "unlabelled")}
    columns = named(found.columns)
    assert columns["colour"].shifts["unlabelled"].unseen_share == 0.2
    distance = ks_2samp(X["b"].fillna(-99), moved["b"].fillna(-99)).statistic
    assert columns["b"].shifts["unlabelled"].gap == pytest.approx(distance)


VALUES = st.lists(st.sampled_from([-2, -1, 0, 0.5, 3, np.nan, np.inf, -np.inf]), min_size=1)


@given(VALUES, VALUES, st.integers(0, 3))
def test_the_gap_is_the_distance_of_kolmogorov_and_smirnov(one, other, unstored):
    ours = (
        tally(np.array(one, float), len(one) + unstored),
        tally(np.array(other, float), len(other)),
    )
    filled = [np.where(np.isfinite(side), side, -9) for side in (one + [0] * unstored, other)]
    expected = max(
        abs((filled[0] <= x).mean() - (filled[1] <= x).mean()) for x in np.hstack(filled)
    )
    assert largest_gap(*ours, "number") == pytest.approx(expected)


def test_strength_finds_a_u_shape_and_telling_gaps_but_not_unique_text():
    random = np.random.default_rng(0)
    u = random.normal(size=2000)
    positive = np.abs(u) > 1
    X = pd.DataFrame({"text": [f"note {k}" for k in range(2000)], "u": u, "twice": 2 * u})
    X["gaps"] = np.where(positive, np.nan, 1.0)
    found = look(X, positive)
    columns = named(found.columns)
    assert columns["text"].strength == 0 and min(columns[n].strength for n in ("u", "gaps")) > 0.8
    assert columns["twice"].collinear and not columns["gaps"].collinear
    assert named(found.details)["text"].groups[-1].label == "(1,981 other levels)"


def test_sparse_columns_give_the_numbers_of_dense_ones():
    random = np.random.default_rng(0)
    dense = pd.DataFrame(random.poisson([0.02, 0.5, 30], (900, 3)) * 1.0, columns=list("abc"))
    positive = random.random(600) < 0.2 + 0.2 * dense["b"][:600]
    plain, sparse = (
        look(X[:600], positive, test=X[600:])
        for X in (dense, dense.astype(pd.SparseDtype("float64", 0.0)))
    )
    assert (plain.details, plain.comparisons) == (sparse.details, sparse.comparisons)
    for one, other in zip(plain.columns, sparse.columns, strict=True):
        assert vars(one) == vars(other) | {"vif": pytest.approx(other.vif)}


def test_in_a_wide_table_the_strong_column_is_found_and_noise_is_not_called_a_difference():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(400, 600))).add_prefix("c")
    found = look(X[:200], X["c77"][:200] > 0, top=12, test=X[200:])
    assert [len(found.columns), len(found.details), found.details[0].name] == [600, 12, "c77"]
    assert found.details[0].curve is None, "it separates the classes"
    assert abs(found.comparisons[0].auc - 0.5) < 0.1 and not found.comparisons[0].differs
    assert "VIF is among the 100 strongest of 600 numbers." in found.notes


def test_an_outlier_gets_a_bin_of_its_own_and_dates_are_shown_as_dates():
    age = np.append(np.arange(999) % 90, 9999)
    day = pd.Timestamp("2024-03-01") + pd.to_timedelta(np.arange(1000) % 3, unit="D")
    details = named(look(pd.DataFrame({"age": age, "day": day}), age % 2).details)
    labels = [group.label for group in details["age"].groups]
    assert labels == [*(f"{low} to {low + 9}" for low in range(0, 90, 10)), "90 to 9999"]
    assert [group.label for group in details["day"].groups] == [f"2024-03-0{d}" for d in (1, 2, 3)]


def test_empty_constant_and_odd_columns_are_described():
    X = pd.DataFrame(
        {
            "empty": np.nan,
            "no text": pd.Series([None] * 60, dtype="str"),
            "never": pd.Series([pd.NaT] * 60, dtype="datetime64[s]"),
            "far": pd.Series(
                ["9999-12-31", *[f"{1970 + k}-01-01" for k in range(59)]], dtype="M8[s]"
            ),
            "constant": 1,
            "flag": np.arange(60) % 3 == 0,
            "endless": np.where(np.arange(60) % 2, np.inf, np.arange(60)),
            "\x1b[2J" + "語" * 70: "x\ny" * 60,
        }
    )
    found = look(X, np.arange(60) < 20, test=X.assign(empty=1.0), unlabelled=X[:3])
    assert [column.missing for column in found.columns] == [60, 60, 60, 0, 0, 0, 30, 0]
    assert [comparison.auc for comparison in found.comparisons] == [1.0, None]
    assert look(X[[]], np.arange(60) < 20, test=X[[]]).columns == ()


@given(
    st.lists(st.integers(-300, 300), min_size=18, max_size=80, unique=True),
    st.sampled_from([1, 0.1, 0.37, 1e-9, 1e12]),
    st.sampled_from([0, 1e6]),
)
def test_every_row_falls_in_the_bin_that_spans_it(whole, scale, offset):
    values = np.array(whole) * scale + offset
    groups = look(pd.DataFrame({"x": values}), np.arange(len(values)) % 2).details[0].groups
    assert len(groups) <= 16 and sum(group.rows for group in groups) == len(values)
    for group in groups:
        inside = (group.low <= values) & (values < group.high) | (values == group.low)
        assert group.rows == inside.sum()


@pytest.mark.parametrize("change", ["mean", "spread", "missing", "level", "count"])
def test_one_changed_column_among_hundreds_is_noticed(change):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(1200, 300))).add_prefix("c")
    values, is_test = random.normal(size=1200), np.arange(1200) >= 600
    touched = is_test & (random.random(1200) < 0.5)
    X["last"] = {
        "mean": values + is_test,
        "spread": values * (1 + 3 * is_test),
        "missing": np.where(touched, np.nan, values),
        "level": np.where(touched, "k", random.choice(list("abcdefghijklmnopqrst"), 1200)),
        "count": pd.arrays.SparseArray(touched * 1.0, fill_value=0),
    }[change]
    found = look(X[~is_test], X["c0"][~is_test] > 0, top=1, test=X[is_test])
    assert found.comparisons[0].differs


@pytest.mark.parametrize("seed", range(6))
def test_a_value_that_only_a_small_test_table_has_is_noticed(seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"noise": random.normal(size=5060), "insured": 1.0})
    X.loc[5000 + random.choice(60, 30, replace=False), "insured"] = 0
    assert look(X[:5000], X["noise"][:5000] > 0, test=X[5000:]).comparisons[0].differs
