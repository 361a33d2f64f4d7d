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


def drawn(init, folder, table, **options):
    overview, _ = init(folder, data=table, split="75/25", id="id", private=0.5, **options)
    return [pd.read_csv(overview.folder / f"data/{part}.csv") for part in ("train", "test")]


def test_a_seeded_draw_is_named_unless_no_label_bears_on_it(init):
    call = {"split": "75/25", "id": "id", "seed": 86420}
    (leak,) = init("open", data=TABLE, **call)[0].leaks
    assert "without --seed" in leak
    assert init("unstratified", data=TABLE, no_stratify=True, **call)[0].leaks == []
    grouped = init("grouped", data=TABLE.sort_values("y"), no_stratify=True, **call)[0]
    assert "without --seed" in grouped.leaks[-1]


def test_an_unstratified_draw_takes_the_rows_of_seed_0(init):
    plain = drawn(init, "plain", TABLE, no_stratify=True)
    seeded = drawn(init, "seeded", TABLE, no_stratify=True, seed=0)
    assert all(map(pd.DataFrame.equals, plain, seeded, strict=True))


def test_without_a_seed_the_draw_hangs_on_what_no_kit_holds(init):
    train, test = drawn(init, "lab", TABLE)
    assert all(map(pd.DataFrame.equals, (train, test), drawn(init, "again", TABLE), strict=True))
    # A team that knows the table's order and all else, but for two test labels, gets other rows.
    swapped = TABLE.id.isin(test.groupby("y").id.first())
    guess = TABLE.assign(y=np.where(YES ^ swapped, "Yes", "No"))
    guessed_train, guessed_test = drawn(init, "guess", guess)
    assert test.id.isin(guessed_test.id).mean() < 0.4
    assert (train.id == guessed_train.id).mean() < 0.05


@pytest.mark.parametrize("naming", [{"id": "id"}, {"drop": ["id"]}])
def test_the_labels_of_a_table_sorted_by_class_are_not_all_that_the_draw_hangs_on(init, naming):
    def test_ids(folder, table):
        overview, _ = init(folder, data=table, split="75/25", **naming)
        return pd.read_csv(overview.folder / "data/test.csv").id

    ordered = TABLE.sort_values("y")
    guess = ordered.iloc[[599, *range(1, 599), 0]].assign(y=ordered.y.to_numpy())
    assert test_ids("lab", ordered).isin(test_ids("guess", guess)).mean() < 0.4


def test_with_ids_a_corrected_or_dropped_column_moves_no_row(init):
    before = drawn(init, "before", TABLE)[1]
    after = drawn(init, "after", TABLE.assign(a=TABLE.a.abs()), drop=["colour"])[1]
    assert before[["id", "Usage"]].equals(after[["id", "Usage"]])


def test_without_a_seed_the_private_rows_of_a_fixed_test_table_are_secret_too(init):
    def private(folder, test):
        _, data = init(folder, train=TABLE[:400], test=test, id="id", private=0.5)
        return set(data.test_ids[data.answers.private])

    test = TABLE[400:]
    assert private("lab", test) == private("again", test)
    assert len(private("first", test) & private("guess", test.assign(y=np.roll(test.y, 1)))) < 70


def test_rows_that_differ_only_in_a_late_column_are_no_twins(init):
    same = pd.DataFrame(1, TABLE.index, range(40)).add_prefix("x")
    wide = pd.concat([same, TABLE], axis=1)
    assert leaks(init, wide) == []
    (leak,) = leaks(init, pd.concat([wide, wide[:7].assign(id=range(7))]), folder="twins")
    assert "7 of 207 test rows" in leak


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


def coarse(seed):
    """Columns with so few values that about a third of the rows have a twin by chance."""
    table = synthetic_table(600, seed)
    return table.assign(a=(table.a * 4).round(), b=(table.b * 4).round())


@pytest.mark.parametrize("seed", range(3))
def test_as_many_twins_as_chance_gives_are_not_named(init, seed):
    assert leaks(init, coarse(seed)) == []


def test_copies_are_named_among_chance_twins_and_in_a_table_that_was_saved_twice(init):
    table = coarse(0)
    (leak,) = leaks(init, pd.concat([table, table[:200].assign(id=range(200))]))
    assert "Rows in both train and test" in leak
    twice = pd.concat([TABLE, TABLE]).drop(columns="id")
    (leak,) = init("twice", data=twice, split="75/25")[0].leaks
    assert "Rows in both train and test" in leak
