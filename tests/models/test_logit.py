import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.outliers_influence import variance_inflation_factor

from harness.models import DropCollinear, FitWarning, ForwardSelect, Logit
from harness.models.collinearity import vif
from harness.models.newton import fit_logistic
from harness.models.summary import summarise


def synthetic(seed, rows=300, width=5):
    """Correlated, heavy-tailed columns in very different units."""
    random = np.random.default_rng(seed)
    plain = random.standard_t(4, (rows, width)) + random.normal(size=(rows, 1))
    y = (plain @ random.normal(0, 0.3, width) > random.logistic(size=rows)).astype(int)
    units = 10.0 ** random.integers(-2, 4, width)
    return pd.DataFrame((plain + 3) * units, columns=list("abcdefgh"[:width])), y


def peer(X, y):
    return sm.Logit(y, X.assign(const=1.0)[["const", *X.columns]]).fit(disp=0, tol=1e-12)


@given(st.integers(0, 10**6))
def test_the_summary_agrees_with_statsmodels(seed):
    X, y = synthetic(seed)
    model, expected = Logit().fit(X, y), peer(X, y)
    summary = model.summary()
    columns = [expected.params, expected.bse, expected.tvalues, expected.pvalues]
    columns += [np.exp(expected.params), np.exp(expected.conf_int())]
    np.testing.assert_allclose(summary.to_frame(), np.column_stack(columns), rtol=1e-6)
    assert (summary.log_likelihood, summary.deviance, summary.aic) == pytest.approx(
        (expected.llf, -2 * expected.llf, expected.aic), abs=1e-6
    )
    assert summary.mcfadden_r2 == pytest.approx(expected.prsquared, abs=1e-6)
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], expected.predict(), atol=1e-9)
    assert summary.notes == ()


def test_a_timestamp_is_as_good_a_column_as_its_offset():
    X, y = synthetic(0)
    shifted = Logit().fit(X.assign(a=X.a / X.a.std() * 1000 + 1.7e9), y).summary().to_frame()
    np.testing.assert_allclose(shifted.z[1:], Logit().fit(X, y).summary().to_frame().z[1:], 1e-6)


def test_collinear_and_constant_columns_are_named_and_change_nothing():
    X, y = synthetic(0)
    wider = X.assign(total=X.a + 2 * X.c - 5, same=0.1)
    with pytest.warns(FitWarning) as warned:
        model = Logit().fit(wider, y)
    assert [str(warning.message) for warning in warned] == [
        'Left out as constant: "same".',
        'Left out as collinear: "total" follows exactly from "a" and "c".',
    ]
    np.testing.assert_allclose(model.predict_proba(wider), Logit().fit(X, y).predict_proba(X))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda X, y: X.assign(leak=y * 2 + np.arange(len(y)) % 2 / 2), '"leak"'),
        (lambda X, y: X.assign(ward=np.where(y & (np.arange(len(y)) < 9), "b", "a")), '"ward_b"'),
        (lambda X, y: X[["a"]].assign(b=X.a + (2 * y - 1) * X.a.std() / 9), '"a" and "b"'),
    ],
    ids=["complete", "one level", "two columns together"],
)
def test_separation_names_its_columns_and_still_predicts(change, named):
    X, y = synthetic(0)
    X = change(X, y)
    with pytest.warns(FitWarning, match=f"^Separation: {named} can tell"):
        model = Logit().fit(X, y)
    assert np.isfinite(model.predict_proba(X)).all()


def test_separation_by_the_first_level_is_traced_to_it():
    X, y = synthetic(0)
    X["ward"] = np.where(np.arange(len(y)) % 2, "b", "c")
    X.loc[np.flatnonzero(y)[:3], "ward"] = "a"
    with pytest.warns(FitWarning, match='"ward_b" and "ward_c" .* 3 of 300 .* a rare first level'):
        Logit().fit(X, y)


@pytest.mark.filterwarnings("ignore::harness.models.FitWarning")
def test_more_columns_than_rows_still_fit():
    X = np.random.default_rng(0).normal(size=(20, 60))
    y = np.arange(20) % 2
    assert Logit().fit(X, y).score(X, y) == 1


def test_the_equation_is_given_as_text_and_as_latex():
    summary = summarise(
        ["(Intercept)", "pay_%", "Age"],
        [-1.5, 2.5e-6, -0.25],
        [1, 1, 1],
        rows=9,
        log_likelihood=-1,
        null_log_likelihood=-2,
        notes=[],
    )
    assert summary.equation == "log(p / (1 - p)) = -1.5 + 2.5e-06 * pay_% - 0.25 * Age"
    assert summary.equation_latex == (
        r"\log\frac{p}{1 - p} = -1.5 + 2.5 \times 10^{-6} \cdot \text{pay\_\%}"
        r" - 0.25 \cdot \text{Age}"
    )


def peer_vif(X):
    design = sm.add_constant(X).to_numpy()
    return pd.Series(
        [variance_inflation_factor(design, at + 1) for at in range(X.shape[1])], X.columns
    )


def test_vif_agrees_with_statsmodels_and_marks_exact_repeats():
    X, _ = synthetic(1)
    np.testing.assert_allclose(vif(X.to_numpy()), peer_vif(X), rtol=1e-6)
    factors = vif(X.assign(total=X.a + X.b, same=3).to_numpy())
    np.testing.assert_allclose(factors, [np.inf, np.inf, *peer_vif(X)[2:], np.inf, np.nan])


@pytest.mark.parametrize("seed", range(5))
def test_drop_collinear_drops_what_a_loop_of_regressions_would(seed):
    X, _ = synthetic(seed, width=8)
    model, left, dropped = DropCollinear(1.25, keep=["c"]).fit(X), X, {}
    while (factors := peer_vif(left).drop("c")).max() > 1.25:
        dropped[factors.idxmax()] = factors.max()
        left = left.drop(columns=factors.idxmax())
    assert dropped
    assert list(model.dropped_) == list(dropped)
    assert model.dropped_ == pytest.approx(dropped)
    assert model.vif_ == pytest.approx(dict(peer_vif(left)))
    pd.testing.assert_frame_equal(model.transform(X), left)


def test_of_two_copies_the_later_goes_unless_it_is_to_be_kept():
    X, _ = synthetic(0)
    X = X.assign(sex_M=X.a * 2, same=1)
    assert list(DropCollinear().fit(X).dropped_) == ["sex_M", "same"]
    assert list(DropCollinear(keep="sex").fit(X).dropped_) == ["a", "same"]
    with pytest.raises(ValueError, match='no column "sex_F"'):
        DropCollinear(keep=["sex_F"]).fit(X)


@pytest.mark.parametrize(("seed", "min_gain"), [(seed, seed % 3) for seed in range(9)])
def test_forward_selection_takes_the_path_of_a_loop_of_statsmodels_fits(seed, min_gain):
    X, y = synthetic(seed, rows=150, width=8)
    chosen, aics = [], [peer(X[[]], y).aic]
    while rest := [name for name in X.columns if name not in chosen]:
        aic, name = min((peer(X[[*chosen, name]], y).aic, name) for name in rest)
        if aics[-1] - aic <= min_gain:
            break
        chosen.append(name)
        aics.append(aic)
    model = ForwardSelect(min_gain).fit(X.assign(copy=X.a, same=1.0), y)
    assert model.path_.column.tolist() == ["(Intercept)", *chosen]
    np.testing.assert_allclose(model.path_.aic, aics, atol=1e-6)
    assert ForwardSelect(min_gain, max_columns=1).fit(X, y).selected_ == chosen[:1]


def test_when_nothing_is_chosen_the_model_is_the_baseline():
    X, y = synthetic(0)
    nothing = ForwardSelect(min_gain=1e6).fit_transform(X, y)
    np.testing.assert_allclose(Logit().fit(nothing, y).predict_proba(nothing)[:, 1], y.mean())


@pytest.mark.parametrize("selector", [DropCollinear(), ForwardSelect()], ids=repr)
def test_a_selector_given_text_or_gaps_asks_for_the_preprocessor(selector):
    X, y = synthetic(0)
    for column in ("word", np.nan):
        with pytest.raises(ValueError, match=r'"odd" holds .* Put Preprocessor'):
            selector.fit(X.assign(odd=column), y)


@given(st.integers(0, 10**6))
def test_outliers_and_rare_levels_never_make_forward_selection_skip_the_best_column(seed):
    random = np.random.default_rng(seed)
    X, y = synthetic(seed, rows=200, width=4)
    # One wild value hides a good column from the score test; a rare level separates.
    X["masked"] = y + random.normal(0, 1.5, 200)
    X.loc[y.argmax(), "masked"] = 1e4
    X["wild"] = random.standard_cauchy(200)
    for level in range(3):
        X[f"rare{level}"] = np.isin(np.arange(200), random.choice(200, 2 + level)).astype(float)

    def aic(names):
        fit = fit_logistic(np.column_stack([np.ones(200), X[names] - X[names].mean()]), y)
        return 2 * (len(names) + 1) - 2 * fit.log_likelihood

    model = ForwardSelect().fit(X, y)
    for step, reached in enumerate(model.path_.aic):
        chosen = model.selected_[:step]
        best = min([reached, *(aic([*chosen, name]) for name in X.columns.drop(chosen))])
        assert model.path_.aic.get(step + 1, reached) == pytest.approx(best, abs=1e-5)
