import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from harness.models import DateFeatures, DropCollinear, ForwardSelect, Logit, Preprocessor
from harness.models.matrices import sparse_frame


def awkward_table(rows, seed):
    random = np.random.default_rng(seed)
    gaps = random.random(rows) < 0.2
    signal = random.normal(size=rows)
    days = pd.Series(
        pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 99, rows), "D")
    )
    table = pd.DataFrame(
        {
            "signal": signal,
            "gappy": np.where(gaps, np.nan, random.normal(size=rows)),
            "endless": np.where(gaps, np.inf, random.normal(size=rows)),
            "whole": pd.Series(random.integers(0, 9, rows), dtype="Int64").mask(gaps),
            "flag": random.random(rows) < 0.5,
            "maybe": pd.Series(random.random(rows) < 0.5, dtype="boolean").mask(gaps),
            "income": pd.Series(random.choice(["0", "<50K", "[50, 99]", '{"a": 1}'], rows)),
            "word": pd.Series(random.choice(["a", "b", f"only {seed}"], rows)).mask(gaps),
            "serial": [f"s{seed}-{row}" for row in range(rows)],
            "day": days.mask(gaps),
            "instant": days.dt.tz_localize("Europe/Oslo"),
            "no numbers": np.nan,
            "no text": pd.Series([None] * rows, dtype="str"),
            "no dates": pd.Series(pd.NaT, index=range(rows), dtype="datetime64[us]"),
            "same": 0.1,
            "count": pd.arrays.SparseArray(random.poisson(0.2, rows), fill_value=0),
        }
    )
    return table, (signal > random.normal(0, 0.3, rows)).astype(int)


def boosters():
    from lightgbm import LGBMClassifier
    from xgboost import XGBClassifier

    return [LGBMClassifier(n_estimators=5, n_jobs=1, verbose=-1), XGBClassifier(n_jobs=1)]


@pytest.mark.filterwarnings("ignore::harness.models.FitWarning")
def test_any_model_works_after_it_on_a_table_of_every_kind_of_column():
    from threadpoolctl import threadpool_limits

    (X, y), (new, truth) = awkward_table(300, 1), awkward_table(100, 2)
    models = [
        LogisticRegression(),
        GaussianNB(),
        KNeighborsClassifier(),
        RandomForestClassifier(20, random_state=0),
        HistGradientBoostingClassifier(max_iter=5),
        Logit(),
        make_pipeline(DropCollinear(), ForwardSelect(), Logit()),
        *boosters(),
    ]
    with threadpool_limits(1):
        for model in models:
            chance = make_pipeline(Preprocessor(), model).fit(X, y).predict_proba(new)[:, 1]
            assert chance[truth == 1].mean() > chance[truth == 0].mean() + 0.1, model
    assert Logit().fit(X, y).score(new, truth) > 0.8
    assert Logit(". - serial - endless").fit(X, y).score(new, truth) > 0.7


def test_gaps_are_filled_from_training_rows_and_the_first_level_is_dropped():
    train = pd.DataFrame(
        {"n": [1, 2, 9, None], "t": ["b", "C", "a", None], "f": [True, False, True, True]}
    )
    new = pd.DataFrame(
        {"f": [False, None, True], "extra": 0, "t": ["C", None, "unseen"], "n": [None, 100, None]},
        index=[7, 8, 9],
    )
    expected = pd.DataFrame(
        {"n": [2, 100, 2], "t_b": 0, "t_C": [1, 0, 0], "t_Missing": [0, 1, 0], "f": [0, 1, 1]},
        index=[7, 8, 9],
        dtype=float,
    )
    pd.testing.assert_frame_equal(Preprocessor(scale=False).fit(train).transform(new), expected)


def test_numbers_are_standardised_but_booleans_and_levels_stay_0_or_1():
    table = awkward_table(200, 1)[0]
    out = Preprocessor().fit_transform(table)
    numbers = out[["signal", "gappy", "whole", "day"]]
    np.testing.assert_allclose(numbers.mean(), 0, atol=1e-9)
    np.testing.assert_allclose(numbers.std(ddof=0), 1)
    assert set(np.unique(out[["flag", "maybe", "word_b"]])) == {0, 1}
    assert not out[["same", "no numbers"]].any(axis=None)
    counts = table["count"].to_numpy()
    np.testing.assert_allclose(out["count"], counts / counts.std())


@given(st.lists(st.floats(-1e12, 1e12) | st.just(np.nan), min_size=1))
def test_numbers_are_filled_and_standardised_as_numpy_does_it_to_the_last_bit(values):
    known = np.array([0.5, 2.0, *values])
    filled = np.nan_to_num(known, nan=np.nanmedian(known))
    out = Preprocessor().fit_transform(pd.DataFrame({"n": known}))
    assert out.n.tolist() == ((filled - filled.mean()) / filled.std()).tolist()


def test_rare_levels_are_pooled_with_unseen_ones():
    train = pd.DataFrame({"t": ["a"] * 5 + ["b"] * 4 + ["c"] * 2 + ["d"], "t_b": 1.0})
    out = Preprocessor(max_levels=3).fit(train).transform(train.head(3).assign(t=["b", "d", "z"]))
    assert list(out.columns) == ["t_b_", "t_Other", "t_b"]
    assert out.t_Other.tolist() == [0, 1, 1]


def test_thousands_of_levels_give_at_most_a_hundred_columns():
    table = pd.DataFrame({"zip": [f"z{row % 8000}" for row in range(20_000)]})
    assert Preprocessor().fit_transform(table).shape == (20_000, 99)


def test_a_large_table_of_counts_stays_sparse_all_the_way_into_the_model():
    rows, codes = 30_000, 600
    counts = sparse.random_array((rows, codes), density=0.004, rng=0)
    table = sparse_frame(counts, [f"c{code}" for code in range(codes)])
    table = pd.concat([table, pd.DataFrame({"kind": ["a", "b"] * (rows // 2)})], axis=1)
    y = (table.c0.to_numpy() > 0) | (np.arange(rows) % 7 == 0)
    tracemalloc.start()
    model = make_pipeline(Preprocessor(), LogisticRegression()).fit(table, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows * codes * 8 / 5
    assert model[-1].feature_names_in_[model[-1].coef_.argmax()] == "c0"


@pytest.mark.filterwarnings("ignore::harness.models.FitWarning")
def test_sparse_and_dense_output_lead_to_the_same_model():
    X, y = awkward_table(300, 1)
    dense, thin = (
        make_pipeline(Preprocessor(sparse=choice), DropCollinear(), ForwardSelect(), Logit()).fit(
            X, y
        )
        for choice in (False, True)
    )
    np.testing.assert_array_equal(dense[0].transform(X), thin[0].transform(X).sparse.to_dense())
    assert dense[2].selected_ == thin[2].selected_
    np.testing.assert_allclose(dense.predict_proba(X), thin.predict_proba(X), atol=1e-9)


ROWS = st.lists(
    st.tuples(st.none() | st.floats(-1e12, 1e12), st.none() | st.text(max_size=2)), min_size=1
)


@given(ROWS, ROWS)
def test_every_table_gets_the_same_finite_columns(train, new):
    train, new = (pd.DataFrame(rows, columns=["n", "t"]) for rows in (train, new))
    fitted = Preprocessor(max_levels=4).fit(train)
    out = fitted.transform(new)
    assert list(out.columns) == list(fitted.get_feature_names_out())
    assert out.columns.is_unique
    assert np.isfinite(out.to_numpy()).all()


def test_a_column_that_is_absent_or_has_turned_to_text_is_named():
    fitted = Preprocessor().fit(pd.DataFrame({"Age": [1, 2]}))
    with pytest.raises(ValueError, match=r'no column "Age"\. Did you mean "age"'):
        fitted.transform(pd.DataFrame({"age": [1]}))
    with pytest.raises(ValueError, match='"Age" holds text, such as "old"'):
        fitted.transform(pd.DataFrame({"Age": ["old"]}))


def test_lag_counts_calendar_days_and_monday_is_the_reference():
    table = pd.DataFrame(
        {
            "Booked": pd.to_datetime(["2024-03-04 18:30", "2024-03-01 23:59", None], utc=True),
            "Visit": pd.to_datetime(["2024-03-04", "2024-03-05", "2024-03-08"]),
            "Age": [1, 2, 3],
        }
    )
    out = DateFeatures(lag=("Booked", "Visit")).fit_transform(table)
    assert list(out.columns) == ["Age", "Booked_weekday", "Visit_weekday", "Lag"]
    np.testing.assert_array_equal(out.Lag, [0, 4, np.nan])
    as_text = DateFeatures(lag=("Booked", "Visit")).fit_transform(table.astype({"Visit": "str"}))
    pd.testing.assert_frame_equal(as_text, out)
    encoded = Preprocessor().fit_transform(out[["Visit_weekday"]])
    assert list(encoded.columns) == ["Visit_weekday_Tuesday", "Visit_weekday_Friday"]
    with pytest.raises(ValueError, match='"Age" holds values such as "1", where dates'):
        DateFeatures(lag=("Age", "Visit")).fit(table)
    with pytest.raises(ValueError, match='already has a column "Age"'):
        DateFeatures(lag=("Booked", "Visit"), lag_name="Age").fit(table)
