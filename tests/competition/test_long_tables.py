import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

from harness.competition.loading import load_data
from harness.competition.rules import Competition, Rules
from harness.errors import InputError

TRAIN = "id,y\n01,1\n02,0\n03,0\n04,\n"
LONG = "id,code,n\n01,B,2\n02,A,1\n01,B,3\n04,C,9\n04,A,4\n05,D,7\n05,B,6\n06,A,8\n"


@pytest.fixture
def load(tmp_path):
    def load(long=LONG, train=TRAIN, test="id,y\n05,1\n", **settings):
        files = {"long": long, "train": train, "test": test}
        for name, text in files.items():
            (tmp_path / f"{name}.csv").write_text(text)
        data = {name: f"{name}.csv" for name in files} | {"target": "y", "id": "id", **settings}
        return load_data(Competition(tmp_path, Rules.model_validate({"data": data})))

    return load


def test_counts_are_summed_into_sparse_columns_for_the_labelled_rows_codes(load, tmp_path):
    data = load()
    assert data.split.X_train.to_dict("list") == {"code_A": [0, 1, 0], "code_B": [5, 0, 0]}
    assert (data.split.X_train.dtypes == pd.SparseDtype(float, 0)).all()
    assert data.split.X_test.to_numpy().tolist() == [[0, 6]]
    assert data.X_unlabelled.to_numpy().tolist() == [[4, 0]]
    (tmp_path / "new.csv").write_text("id\n06\n01\n")
    assert data.read_new_rows(tmp_path / "new.csv")[1].to_numpy().tolist() == [[8, 0], [0, 5]]
    assert data.long_rows(["05"]).to_numpy().tolist() == [["05", "B", 6], ["05", "D", 7]]


def test_the_columns_may_come_in_any_order_and_rows_without_a_count_count_once(load):
    reversed_columns = "\n".join(",".join(row.split(",")[::-1]) for row in LONG.splitlines())
    assert load(reversed_columns).split_digest == load().split_digest
    assert load("id,code\n01,A\n01,A\n05,A\n").split.X_train["code_A"].tolist() == [2, 0, 0]


def test_columns_named_code_and_count_need_no_setting(load):
    long = "id,year,Code,Count\n01,2024,7,3\n05,2024,7,1\n"
    assert load(long).split.X_train.to_dict("list") == {"Code_7": [3, 0, 0]}


def test_two_columns_of_numbers_need_to_be_told_apart(load):
    long = "id,p,q\n01,3,0042\n05,1,0042\n"
    with pytest.raises(InputError, match="long_code"):
        load(long)
    assert load(long, long_code="q").split.X_train.to_dict("list") == {"q_0042": [3, 0, 0]}


@pytest.mark.parametrize(
    ("long", "cause"),
    [
        (LONG.replace("\n0", "\n"), "other leading zeros"),
        ("id,code,n\n01,A,1\n", "none of the ids of test.csv"),
        (LONG + "01,A,\n", 'row 10, column "n"'),
        (LONG + "01,,1\n", 'row 10, column "code"'),
        (LONG.replace("id", "npi"), "long_id"),
    ],
)
def test_a_long_table_that_does_not_fit_is_refused(load, long, cause):
    with pytest.raises(InputError, match=cause):
        load(long)


@pytest.mark.parametrize("count", ["<11", "NA", "inf"])
@pytest.mark.parametrize("header", ["id,code,n", "id,procedure,n"])
def test_a_bad_count_is_named_and_no_setting_is_offered(load, header, count):
    with pytest.raises(InputError, match=f'row 3, column "n": "{count}" stands where') as caught:
        load(f"{header}\n01,7,2\n02,8,{count}\n05,7,1\n")
    assert "competition.toml" not in str(caught.value)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("with_age", [False, True])
def test_logistic_regression_takes_the_counts_without_making_them_dense(load, with_age):
    random, rows = np.random.default_rng(0), 10_000
    train = pd.DataFrame({"id": range(rows), "age": 1.5, "y": np.arange(rows) % 2})
    long = pd.DataFrame({"id": range(rows), "code": random.integers(500, size=rows), "n": 1})
    split = load(
        long.to_csv(index=False),
        train.to_csv(index=False),
        "id,age\n1,1\n",
        drop=[] if with_age else ["age"],
    ).split
    columns = make_column_transformer(
        (StandardScaler(), ["age"]), (MaxAbsScaler(), make_column_selector("^code_"))
    )
    model = make_pipeline(columns, LogisticRegression()) if with_age else LogisticRegression()
    tracemalloc.start()
    model.fit(split.X_train, split.y_train)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows * 500 * 8 / 4


def test_the_real_purchases_load_untouched(real_data):
    data = {
        "train": "households.csv",
        "long": "purchases.csv",
        "id": "household_id",
        "target": "household_comp",
        "positive": ["1 Adult Kids", "2 Adults Kids"],
        "negative": "rest",
        "unlabelled": ["Unknown"],
    }
    folder = real_data / "purchases"
    loaded = load_data(Competition(folder, Rules.model_validate({"data": data})))
    assert (loaded.split.y_train.sum(), len(loaded.X_unlabelled)) == (288, 1_573)
    long = pd.read_csv(folder / "purchases.csv", dtype={"household_id": str})
    wide = long.pivot_table("n_purchases", "household_id", "product_category", "sum", fill_value=0)
    wide = wide.loc[loaded.train_ids]
    np.testing.assert_array_equal(loaded.split.X_train, wide.loc[:, wide.any()])
