import numpy as np
import pandas as pd
import pytest
from projects import synthetic_table

TABLE = synthetic_table(600, seed=3)
YES = (TABLE.y == "Yes").to_numpy()
NOISE = np.random.default_rng(0).random(600)


def leaks(init, table, **options):
    return init(train=table[:400], test=table[400:], id="id", **options)[0].leaks


@pytest.mark.parametrize(
    "column",
    [
        pytest.param(YES + NOISE / 2, id="a number above a threshold"),
        pytest.param(np.where(YES, 0, np.sign(NOISE - 0.5)) + NOISE / 9, id="a number in a band"),
        pytest.param(YES ^ (NOISE < 0.015), id="a copy with slips"),
        pytest.param(np.where(YES, np.nan, NOISE), id="missing for one class"),
        pytest.param(np.where(YES, "left", np.where(NOISE < 0.5, "ill", "seen")), id="a category"),
        pytest.param(np.where(YES, "2024-05-01", "2024-01-01"), id="a date"),
    ],
)
def test_a_column_that_gives_the_target_away_is_named(init, column):
    (leak,) = leaks(init, TABLE.assign(after=column))
    assert 'Column "after"' in leak


def test_a_leak_is_found_where_positives_are_rare(init):
    table = synthetic_table(6000, seed=4).assign(y=np.arange(6000) % 200 == 0)
    table["flag"] = table.y | (np.arange(6000) % 190 == 1)
    (leak,) = init(data=table, split="75/25", id="id")[0].leaks
    assert 'Column "flag"' in leak


def test_strong_honest_columns_and_hundreds_of_useless_ones_are_not_named(init):
    random = np.random.default_rng(1)
    noise = pd.DataFrame(random.normal(size=(600, 200)).round(2)).add_prefix("x")
    strong = TABLE.assign(strong=2.5 * YES + random.normal(size=600), constant=1)
    assert leaks(init, pd.concat([strong, noise], axis=1)) == []


def test_a_dropped_column_is_no_leak(init):
    assert leaks(init, TABLE.assign(after=YES), drop=["after"]) == []


@pytest.mark.parametrize(
    "ids",
    [
        pytest.param(np.where(YES, "P", "N") + TABLE.id, id="by its start"),
        pytest.param(TABLE.id + np.where(YES, "P", "N"), id="by its end"),
        pytest.param(np.arange(600) * np.where(YES, 1009, 1) + 1000 * YES, id="by its size"),
    ],
)
def test_an_id_that_gives_the_target_away_is_named(init, ids):
    (leak,) = leaks(init, TABLE.assign(id=ids))
    assert 'The id "id"' in leak


def test_a_file_sorted_by_class_is_named(init):
    (leak,) = leaks(init, pd.concat([TABLE[:400], TABLE[400:].sort_values("y")]))
    assert "row order" in leak and "test.csv" in leak
    (leak,) = init("whole", data=TABLE.sort_values("y"), split="75/25", id="id")[0].leaks
    assert "row order" in leak and "data.csv" in leak


@pytest.mark.parametrize(
    ("name", "column"),
    [
        pytest.param("id", np.arange(600), id="rising ids"),
        pytest.param("id", [f"row-{600 - row}" for row in range(600)], id="falling ids in text"),
        pytest.param(
            "day", np.arange("2024-01", "2024-01-31", dtype="M8[D]").repeat(20), id="dates"
        ),
        pytest.param("clinic", NOISE[np.arange(600) // 20], id="groups"),
    ],
)
def test_a_stratified_split_of_rows_whose_order_shows_is_named(init, name, column):
    table, call = TABLE.assign(**{name: column}), {"split": "75/25", "id": "id", "seed": 86420}

    def made(folder, rows, **options):
        return init(folder, data=rows, **call, **options)[0].leaks

    (leak,) = made("open", table)
    assert f'"{name}" shows the order' in leak and "--no-stratify" in leak
    assert made("unstratified", table, no_stratify=True) == []
    assert made("shuffled", table.sample(frac=1, random_state=1)) == []


def test_without_a_seed_the_draw_from_numbered_rows_cannot_be_repeated(init):
    def drawn(folder, **options):
        numbered = TABLE.assign(id=range(600))
        overview, _ = init(folder, data=numbered, split="75/25", id="id", **options)
        return pd.read_csv(overview.folder / "data/test.csv")

    default, repeated = drawn("default"), drawn("repeated", seed=0)
    assert default.equals(drawn("again"))
    assert default.y.value_counts().equals(repeated.y.value_counts())
    assert default.id.isin(repeated.id).mean() < 0.4


def test_a_dropped_column_does_not_show_the_order(init):
    assert init(data=TABLE.assign(id=range(600)), split="75/25", drop=["id"])[0].leaks == []


def test_rows_in_both_tables_are_counted(init):
    by_id, by_features = leaks(init, pd.concat([TABLE, TABLE[:7]]))
    assert "Ids in both train and test: 7," in by_id
    assert "7 of 207 test rows" in by_features


def test_a_test_table_that_also_serves_for_validation_is_named(init):
    (leak,) = init(train=TABLE[:400], validation=TABLE[400:], test=TABLE[400:], drop=["id"])[
        0
    ].leaks
    assert "both validation and test: 200 of 200" in leak


def test_rows_that_must_repeat_for_want_of_columns_are_not_named(init):
    assert leaks(init, TABLE[["id", "colour", "y"]]) == []
