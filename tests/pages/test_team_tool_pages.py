"""The pages of explore, explain and tune, as the commands write them."""

import json
import math

import pandas as pd
import pytest

COLUMN = "<i>c</i> &amp; %{x}"
LEVEL = "<b>red</b>"
TEAM = "<u>ada"
ENTRY = """
from sklearn.pipeline import make_pipeline
from harness.models import DropCollinear, ForwardSelect, Logit, Preprocessor

def build(**ignored):
    if ignored.get("<b>kind</b>") == "<i>bad</i>":
        raise ValueError("<img src=x> is refused")
    steps = DropCollinear(threshold=1.1), ForwardSelect(min_gain=ignored.get("gain", 500))
    return make_pipeline(Preprocessor(), *steps, Logit())

def search_space(trial):
    return {
        "gain": trial.suggest_float("gain", 0.1, 100, log=True),
        "<b>kind</b>": trial.suggest_categorical("<b>kind</b>", ["<i>bad</i>", "<s>ok</s>", None]),
    }
"""


def test_explore_draws_every_chart_from_the_training_rows(marked_up, visit):
    found = json.loads(marked_up.harness("explore", "--json").stdout)
    tab = visit(marked_up.folder / "reports/explore/index.html")
    charts = tab.charts()
    place = {detail["name"]: at for at, detail in enumerate(found["details"])}
    train = pd.read_csv(marked_up.folder / "data/train.csv").dropna(subset="y")
    positive = train["y"] == "Yes"

    assert set(charts) == {
        *("classes", "strength", "correlations", "missing"),
        *(f"{kind}-{at}" for kind in ("counts", "rate") for at in place.values()),
        *(f"{kind}-{at}" for kind in ("shares", "gaps") for at in (0, 1)),
    }
    assert tab.texts("h1") == [found["title"]]
    assert "Labelled against unlabelled rows" in tab.texts("h2")
    assert {COLUMN, f"{train[COLUMN].isna().mean():.1%}"} < set(charts["missing"]["texts"])
    assert f"{train['a'].corr(positive):.2f}" in charts["correlations"]["texts"]
    assert charts[f"counts-{place[COLUMN]}"]["axes"] == [COLUMN, "Rows"]

    levels = charts[f"counts-{place['colour']}"]
    assert LEVEL in levels["texts"]
    assert sorted(levels["traces"][0]["x"]) == sorted(positive.groupby(train["colour"]).sum())
    histogram = charts[f"counts-{place['a']}"]["traces"]
    assert [sum(trace["y"]) for trace in histogram] == [positive.sum(), (~positive).sum()]
    curve = charts[f"rate-{place['day']}"]["traces"][0]
    assert curve["y"] == pytest.approx([positive.mean()] * len(curve["y"]), abs=0.1)

    tab.page.locator("#compared-0").select_option(label=COLUMN)
    assert tab.charts()["shares-0"]["axes"][0] == COLUMN
    tab.page.get_by_label("Find a column").fill("<I>")
    assert [row[0] for row in tab.rows("#columns")] == [COLUMN]


@pytest.mark.long
def test_explore_copes_with_empty_constant_repeated_and_separating_columns(project, visit):
    for name in ("train", "test"):
        path = project.folder / f"data/{name}.csv"
        table = pd.read_csv(path)
        leak = 10 * (table["y"] == "Yes") + table["a"] / 10
        table[["id", "y"]].assign(empty=None, constant=5, leak=leak, twice=2 * leak).to_csv(
            path, index=False
        )
    project.harness("explore")
    tab = visit(project.folder / "reports/explore/index.html")
    charts, columns = tab.charts(), {row[0]: row for row in tab.rows("#columns")}

    assert (columns["empty"][3], columns["twice"][7]) == ("100.0%", "∞")
    assert "No logistic curve fits" in charts["rate-0"]["sentence"]
    assert not any("NaN" in text for chart in charts.values() for text in chart["texts"])


def test_explore_leaves_out_a_long_prefix_that_the_bars_share(project, visit):
    prefix = "<b>number</b>_of_purchases_in_the_product_category_"
    for name in ("train", "test"):
        path = project.folder / f"data/{name}.csv"
        table = pd.read_csv(path).rename(columns={"a": f"{prefix}tea", "b": f"{prefix}jam"})
        table.to_csv(path, index=False)
    project.harness("explore")
    tab = visit(project.folder / "reports/explore/index.html")

    assert {"…tea", "…jam", "colour"} < set(tab.charts()["strength"]["texts"])
    assert f"{prefix}tea" in [row[0] for row in tab.rows("#columns")]


@pytest.mark.long
def test_explore_lists_three_thousand_columns_and_draws_one_when_it_is_opened(project, visit):
    for name in ("train", "test"):
        path = project.folder / f"data/{name}.csv"
        table = pd.read_csv(path)
        noise = {f"x{at}": table["b"].sample(frac=1, random_state=at).array for at in range(2997)}
        table.join(pd.DataFrame(noise)).to_csv(path, index=False)
    project.harness("explore")
    tab = visit(project.folder / "reports/explore/index.html")

    assert tab.page.locator("#columns tbody tr").count() == 3000
    assert "counts-29" not in tab.charts()
    tab.page.locator("#columns a[href='#column-29']").click()
    tab.page.locator("[data-chart=rate-29] .main-svg").first.wait_for()
    assert "counts-29" in tab.charts()
    tab.assert_fits_a_phone()


def test_explain_shows_its_numbers_with_a_forest_plot_and_a_curve_per_split(marked_up, visit):
    marked_up.submit(TEAM, ENTRY.replace("500", "0"))
    told = json.loads(marked_up.harness("explain", TEAM, "--json").stdout)
    (page,) = marked_up.folder.glob("reports/explain-*/index.html")
    tab = visit(page)
    charts, terms = tab.charts(), told["logistic"]["coefficients"]

    assert list(charts) == ["roc", "calibration", "cutoff", "odds", "importance"]
    assert tab.texts("h1") == [TEAM]
    assert [trace["name"] for trace in charts["roc"]["traces"][1:]] == ["train", "cross-validation"]
    assert [row[2] for row in tab.rows("#scores > .scroll")] == [
        f"{split['log_loss']:.4f}" for split in told["splits"]
    ]
    assert [row[0] for row in tab.rows("#coefficients")] == [term["name"] for term in terms]
    drawn = sorted(ratio for trace in charts["odds"]["traces"] for ratio in trace["x"])
    assert drawn == pytest.approx(sorted(math.exp(term["estimate"]) for term in terms[1:]), 1e-5)
    assert COLUMN in charts["importance"]["texts"]
    assert [row[0] for row in tab.rows("#dropped")] == [one["column"] for one in told["dropped"]]
    assert [row[0] for row in tab.rows("#path")] == [step["column"] for step in told["path"]]
    assert told["dropped"] and told["path"]
    tab.assert_fits_a_phone()


def test_tune_shows_its_history_importance_and_failed_trials(marked_up, visit):
    marked_up.submit("tuned", ENTRY)
    marked_up.add_rules("[tuning]\nfolds = 2")
    printed = marked_up.harness("tune", "tuned", "--trials", 14).stdout
    tab = visit(marked_up.folder / "reports/tune-tuned/index.html")
    charts, trials = tab.charts(), tab.rows("table")

    assert list(charts) == ["history", "importance", "parameter-0", "parameter-1"]
    assert [row[0] for row in trials] == [str(number) for number in range(1, 15)]
    failed = [row for row in trials if row[2] == "failed"]
    assert failed and all("<img src=x> is refused" in row[-1] for row in failed)
    points = [trace for trace in charts["history"]["traces"] if trace["mode"] == "markers"]
    assert sum(len(trace["x"]) for trace in points) == len(trials) - len(failed)
    assert tab.texts(".winner .value")[0] == tab.rows("table")[points[-1]["x"][0] - 1][1]
    assert tab.texts("pre")[0] in printed
    assert "<b>kind</b>" in charts["importance"]["texts"]
    assert "<s>ok</s>" in charts["parameter-0"]["texts"] + charts["parameter-1"]["texts"]
