"""From rules and synthetic tables to what models and the scorer get."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from projects import LOGISTIC, synthetic_table

from harness.competition.files import open_table
from harness.competition.loading import load_data, read_source
from harness.competition.rules import Competition, Rules
from harness.errors import InputError

TRAIN, TEST = synthetic_table(60, seed=1), synthetic_table(40, seed=2)
USAGE = ["Public", "Private"] * 20
PINNED = {
    "train": "id,n,x,t,day,y\na,1,-0.0,é,2024-01-02,1\nb,2,,NA,,0\nc,3,1.5,u,2024-01-03,\n",
    "test": "id,n,x,t,day,y\nd,4,2,v,2024-01-04,1\ne,5,NA,,,0\nf,6,3,w,,1\n",
    "long": "id,code,count\na,A,1\nb,B,2\nd,A,3\n",
}


@pytest.fixture
def load(tmp_path):
    """Frames and text become files of the same name; all else is a setting."""

    def load(seed=0, tuning=None, **data):
        data = {"train": TRAIN, "test": TEST, "target": "y", "id": "id", **data}
        for name, value in data.items():
            if isinstance(value, pd.DataFrame) or "\n" in str(value):
                text = value if isinstance(value, str) else value.to_csv(index=False)
                (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")
                data[name] = f"{name}.csv"
        rules = Rules.model_validate({"seed": seed, "data": data, "tuning": tuning or {}})
        return load_data(Competition(tmp_path, rules))

    return load


def relabelled(table, yes, no):
    return table.assign(y=np.where(table["y"] == "Yes", yes, no))


def test_shuffled_rows_keep_their_ids_labels_and_usage(load):
    data = load(test=TEST.assign(Usage=USAGE), drop=["b"])
    rows = TEST.assign(Usage=USAGE).set_index("id").loc[data.test_ids].reset_index()
    assert list(data.test_ids) != list(TEST["id"])
    pd.testing.assert_frame_equal(data.split.X_test, rows[["a", "colour"]])
    assert (data.answers.labels == (rows["y"] == "Yes")).all()
    assert (data.answers.private == (rows["Usage"] == "Private")).all()


def test_codes_whose_zeros_a_spreadsheet_has_cut_do_not_pass_as_new_categories(load):
    tables = {"train": TRAIN.assign(zip="02134"), "test": TEST.assign(zip="2134")}
    with pytest.raises(InputError, match='row 2, column "zip": "2134" lacks the leading zeros'):
        load(**tables)
    split = load(**tables, numbers=["zip"]).split
    assert {*split.X_train["zip"], *split.X_test["zip"]} == {2134}


def test_the_order_depends_on_no_label_but_on_the_files_secret_order(load):
    order = list(load().test_order)
    assert list(load(test=TEST.assign(y=TEST["y"].to_numpy()[::-1])).test_order) == order
    assert list(load(test=TEST[::-1]).test_order) != order
    assert list(load(seed=1).test_order) != order


def test_the_digests_that_published_manifests_hold_do_not_change(load):
    data = load(**PINNED)
    with ThreadPoolExecutor() as pool:
        digests = pool.submit(data.digests, True)
        found = [data.split_digest, *digests.result().values()]
    assert [digest[:12] for digest in found] == [
        "22c7a94ab15c",
        "bc79a504a13c",
        "5a64ee6728da",
        "061e46349b67",
    ]
    assert list(data.test_ids) == ["e", "f", "d"]


def test_a_file_that_changes_before_its_text_is_needed_is_named(load, tmp_path):
    data = load()
    TRAIN[:9].to_csv(tmp_path / "train.csv", index=False)
    TEST.assign(a="low").to_csv(tmp_path / "new.csv", index=False)
    with pytest.raises(InputError, match=r"train\.csv has changed"):
        data.read_new_rows(tmp_path / "new.csv")


def test_private_labels_count_only_in_the_final_digests(load):
    test = TEST.assign(Usage=USAGE)
    before = load(test=test)
    after = load(test=test.assign(y=test["y"].mask(test["Usage"] == "Private", "Yes").drop(1)))
    assert after.split_digest == before.split_digest
    assert after.digests(final=False) == before.digests(final=False)
    assert after.digests(final=True) != before.digests(final=True)
    assert load(test=test.assign(y="No")).digests(final=False) != before.digests(final=False)


@pytest.mark.parametrize(("column", "value"), [("a", 9.0), ("colour", "pink")])
@pytest.mark.parametrize("table", ["train", "test"])
def test_one_changed_cell_changes_the_digests(load, table, column, value):
    changed = {"train": TRAIN, "test": TEST}[table].copy()
    changed.loc[7, column] = value
    before, after = load(), load(**{table: changed})
    assert after.split_digest != before.split_digest
    assert after.digests(False)[f"{table}.csv"] != before.digests(False)[f"{table}.csv"]


@pytest.mark.parametrize("table", ["train", "test"])
def test_letter_case_and_separators_change_nothing(load, table):
    clean = {"train": TRAIN, "test": TEST}[table]
    messy = clean.assign(y=clean["y"].str.upper()).rename(columns=str.upper)
    text = (messy.iloc[:, ::-1] if table == "test" else messy).to_csv(sep=";", decimal=",")
    before, after = load(), load(**{table: text})
    assert after.split_digest == before.split_digest
    assert after.digests(final=True) == before.digests(final=True)


def test_a_solution_is_matched_by_id(load):
    solution = TEST[["id", "y"]].assign(usage=[use.lower() for use in USAGE])[::-1]
    solved = load(test=TEST.drop(columns="y"), solution=solution).answers
    direct = load(test=TEST.assign(Usage=USAGE)).answers
    assert (solved.labels == direct.labels).all()
    assert (solved.public == direct.public).all()


def test_ignored_and_unlabelled_test_rows_are_not_scored(load):
    test = TEST.assign(Usage=["Ignored"] + ["Public"] * 39, y=TEST["y"].drop(1))
    data = load(test=test)
    assert set(data.test_ids[~data.answers.public]) == set(TEST["id"][:2])
    assert not data.answers.private.any()


def test_a_feature_may_be_called_usage(load):
    data = load(train=TRAIN.assign(Usage=3), test=TEST.assign(Usage=4))
    assert "Usage" in data.split.X_test
    assert data.answers.public.all()


def test_without_test_labels_or_a_test_table_there_are_no_answers(load):
    assert load(test=TEST.drop(columns="y")).answers is None
    data = load(test=None)
    assert data.answers is None
    assert data.split.X_test.dtypes.equals(data.split.X_train.dtypes)
    assert len(data.split.X_test) == len(data.test_ids) == 0


def test_opaque_ids_follow_the_features_and_come_back_for_the_test_file(load, tmp_path):
    tables = {"train": TRAIN.drop(columns="id"), "test": TEST.drop(columns="id"), "id": None}
    data = load(**tables)
    ids, X = data.read_new_rows(tmp_path / "test.csv")
    assert len(set(ids)) == 40
    assert all(each[0].isalpha() for each in ids)
    by_id = X.set_axis(ids).loc[data.test_ids].reset_index(drop=True)
    pd.testing.assert_frame_equal(by_id, data.split.X_test)
    assert data.read_new_rows(tmp_path / "train.csv")[0] is None
    assert not set(ids) & set(load(**tables | {"test": tables["test"].assign(a=1.5)}).test_ids)


def test_a_column_has_one_type_in_every_table(load, tmp_path):
    data = load(
        train="code,n,m,day,y\nA1,1,1,13/01/2024,1\nB2,2,2,14/01/2024,0\n",
        validation="code,n,m,day,y\n5,1,1,2024-01-05,1\n",
        test="code,n,m,day,y\n1.50,?,3,01/02/2024,1\n",
        id=None,
    )
    split = data.split
    assert split.X_test.dtypes.astype(str).tolist() == ["str", "float64", "int64", "datetime64[us]"]
    assert split.X_train.dtypes.equals(split.X_test.dtypes)
    assert split.X_validation.dtypes.equals(split.X_test.dtypes)
    assert split.X_test.loc[0, ["code", "day"]].tolist() == ["1.50", pd.Timestamp("2024-02-01")]
    (tmp_path / "new.csv").write_text("DAY,m,n,code\n,,4,7\n")
    _, X = data.read_new_rows(tmp_path / "new.csv")
    assert X.dtypes.equals(data.split_for(X).X_train.dtypes)


def test_layout_settings_are_shared_by_feature_tables_and_set_apart_for_one_file(load):
    bare = {"header_row": 0, "columns": list(TRAIN)}
    train = TRAIN.to_csv(index=False, header=False)
    test = TEST.drop(columns="y").to_csv(index=False, header=False)
    shared = load(train=train, test=test, solution=TEST[["id", "y"]], **bare)
    assert shared.split_digest == load().split_digest
    assert load(train=train, file={"train.csv": bare}).split_digest == shared.split_digest


@pytest.mark.parametrize(
    ("yes", "no", "rules"),
    [
        (1, 0, {}),
        (1.0, 0.0, {"positive": 1}),
        (True, False, {}),
        ("TRUE", "FALSE", {"positive": True}),
        (1, 2, {"positive": 1}),
        ("Absent", "Came", {"positive": "absent"}),
        ("No", "Yes", {"positive": "No"}),
        ("-", "+", {"negative": "+"}),
        ("NA", "None", {"positive": "NA"}),
    ],
)
def test_the_positive_class_is_the_stated_or_the_obvious_one(load, yes, no, rules):
    data = load(train=relabelled(TRAIN, yes, no), test=relabelled(TEST, yes, no), **rules)
    assert (data.split.y_train == (TRAIN["y"] == "Yes")).all()
    assert data.answers.labels.sum() == (TEST["y"] == "Yes").sum()
    assert (data.positive_name, data.negative_name) == (str(yes), str(no))


def test_many_classes_become_two_and_unlabelled_rows_are_set_aside(load):
    train = "id,x,y\na,1,Eye\nb,2,Skin\nc,3,unknown\nd,4,\ne,5,Heart\nf,6,Ear\n"
    rules = {"positive": ["Eye", "Ear"], "negative": "rest", "unlabelled": ["Unknown"]}
    data = load(train=train, test=None, **rules)
    assert data.split.y_train.tolist() == [1, 0, 0, 1]
    assert list(data.train_classes) == ["Eye", "Skin", "Heart", "Ear"]
    assert (list(data.unlabelled_ids), data.X_unlabelled["x"].tolist()) == (["c", "d"], [3, 4])


def test_dropped_columns_give_groups_and_times(load):
    train = "who,when,x,y\np,2024-03-01,1,1\nq,2024-01-01,2,0\n,2024-01-01,3,1\np,2024-02-01,4,0\n"
    tuning = {"group": "who", "time": "when"}
    split = load(train=train, test=None, id=None, drop=["who", "when"], tuning=tuning).split
    assert (split.groups.tolist(), split.times.tolist()) == ([0, 1, 2, 0], [2, 0, 0, 1])
    assert list(split.X_train) == ["x"]


@pytest.mark.parametrize("drop", [[], ["who"]])
@pytest.mark.parametrize(
    ("first", "again", "gap"),
    [
        ("p", "p", "unknown"),
        ("7", "7.0", "-999.0"),
        ("7", "7", "?"),
        ("2024-01-31", "31 Jan 2024", "-"),
    ],
)
def test_a_group_and_its_gaps_are_read_as_any_column_is(load, first, again, gap, drop):
    table = f"id,who,x,y\na,{first},1,1\nb,{gap},2,0\nc,{gap},3,1\nd,{again},4,0\n"
    settings = {"missing": ["unknown", -999], "drop": drop, "tuning": {"group": "who"}}
    data = load(train=table, test=table, **settings)
    assert data.split.groups.tolist() == [0, 1, 2, 0]
    assert sorted(np.bincount(data.answers.groups)) == [1, 1, 2]


def test_a_dropped_group_column_may_hold_a_word_among_numbers(load):
    train = TRAIN.assign(who=["A7", *(str(row // 2) for row in range(1, 60))])
    groups = load(train=train, drop=["who"], tuning={"group": "who"}).split.groups
    assert groups[:6].tolist() == [0, 1, 2, 2, 3, 3]


FAULTS = {
    "target": ({"target": "colur"}, 'no column "colur".*Did you mean "colour"'),
    "drop": ({"drop": ["c"]}, 'no column "c".*Set drop'),
    "feature": ({"test": TEST.rename(columns={"colour": "color"})}, 'test.csv has no.*"color"'),
    "one class": ({"train": TRAIN.assign(y="No")}, 'train.csv, column "y" has only one class'),
    "which is positive": ({"train": relabelled(TRAIN, 1, 2)}, "Which is the positive.*positive ="),
    "mistyped positive": ({"positive": "Yess"}, 'Did you mean "Yes"'),
    "slip under rest": ({"positive": ["Yes", "Yse"], "negative": "rest"}, 'never has.*"Yse"'),
    "third class": (
        {"train": pd.concat([relabelled(TRAIN[:9], "Yes", "Maybe"), TRAIN[9:]])},
        'negative = "rest"',
    ),
    "unseen label": ({"test": TEST.assign(y="Maybe")}, 'test.csv, row 2.*"Maybe".*unlabelled'),
    "both classes": ({"positive": "Yes", "negative": "yes"}, "both positive and negative"),
    "repeated id": ({"test": pd.concat([TEST, TEST[:1]])}, "row 42.*repeated from row 2"),
    "empty id": ({"test": TEST.assign(id=TEST["id"].drop(3))}, "row 5.*an id was expected"),
    "usage": ({"test": TEST.assign(Usage="Hidden")}, '"Hidden" is not Public'),
    "text in numbers": ({"test": TEST.assign(a="low")}, '"low" is not a number.*train.csv'),
    "short solution": ({"solution": TEST[2:]}, "solution.csv lacks 2 of the ids"),
    "other solution": ({"solution": relabelled(TEST, "No", "Yes")}, "differs from this id's"),
    "no rows": ({"test": TEST[:0]}, "test.csv has a header but no rows"),
    "no file": ({"test": "gone.csv"}, "gone.csv does not exist"),
    "no features": ({"drop": ["a", "b", "colour"]}, "no column left"),
    "text as time": ({"tuning": {"time": "colour"}}, "no order in time"),
}


@pytest.mark.parametrize("case", FAULTS)
def test_a_fault_in_the_data_gets_its_own_message(load, case):
    settings, pattern = FAULTS[case]
    with pytest.raises(InputError, match=f"(?s){pattern}"):
        load(**settings)


def test_a_source_table_keeps_its_id_and_target_as_typed(tmp_path):
    (tmp_path / "all.csv").write_text("id,x,y\n01,1,1.0\n02,2,0.0\n")
    rules = Rules.model_validate({"data": {"train": "t", "target": "y", "id": "id"}}).data
    table = read_source(open_table(tmp_path / "all.csv", "all.csv", rules), rules).frame()
    assert table.to_dict("list") == {"id": ["01", "02"], "x": [1, 2], "y": ["1.0", "0.0"]}


def test_messy_tables_give_the_same_leaderboard_and_a_faulty_one_leaves_it_alone(project):
    project.submit("ada", LOGISTIC)
    project.harness("run")
    clean = project.leaderboard()
    for name in ("train", "test"):
        path = project.folder / f"data/{name}.csv"
        text = pd.read_csv(path).to_csv(sep=";", decimal=",", lineterminator="\r\n")
        path.write_bytes(f"Données;;\r\n\r\n{text}".encode("utf-16"))
    project.harness("run", "--no-cache")
    assert project.leaderboard() == clean
    project.write("data/train.csv", TRAIN.assign(y="No").to_csv(index=False))
    assert "only one class" in project.harness("run", expect=2).stderr
    assert project.leaderboard() == clean


REAL = {
    "noshow/KaggleV2-May-2016.csv.zip": ("No-show", "AppointmentID", (110_527, 12), 22_319, 2),
    "pima/diabetes.csv": ("Outcome", None, (768, 8), 268, 0),
    "heart/Heart.csv": ("AHD", None, (303, 13), 139, 2),
    "telco/Telco-Customer-Churn.csv": ("Churn", "customerID", (7_043, 19), 1_869, 15),
    "credit/default of credit card clients.xlsx": (
        *("default payment next month", "ID", (30_000, 23), 6_636, 0),
    ),
}


@pytest.mark.parametrize("name", REAL)
def test_real_tables_load_untouched(load, real_data, name):
    target, id_name, shape, positives, texts = REAL[name]
    split = load(train=str(real_data / name), test=None, target=target, id=id_name).split
    assert (split.X_train.shape, split.y_train.sum()) == (shape, positives)
    assert (split.X_train.dtypes == "str").sum() == texts


def test_a_column_that_is_typed_already_still_settles_the_decimal_mark(load):
    table = 'id,rate,amount,y\na,1.5,"1,234",1\nb,n.d. ,"2,500",0\nc,2.25,"7,001",0\n'
    X = load(train=table, test=table, missing=["n.d. "]).split.X_train
    assert X["amount"].tolist() == [1234, 2500, 7001]
    whole = table.replace("1.5", "1").replace("2.25", "2").replace("n.d. ", "3")
    with pytest.raises(InputError, match="decimal mark or a thousands separator"):
        load(train=whole, test=whole)


def test_long_columns_are_read_as_short_ones_are_and_can_be_changed(load):
    random, rows = np.random.default_rng(0), 120_000
    table = pd.DataFrame(
        {
            "whole": random.integers(0, 9, rows),
            "gaps": np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows)),
            "day": pd.Series(np.datetime64("2024-01-01", "us"), range(rows)).mask(
                random.random(rows) < 0.1
            ),
            "word": random.choice(["a", "b, c"], rows),
        }
    )
    train = table.assign(y=random.integers(0, 2, rows))
    X = load(train=train, test=train[:9], id=None).split.X_train
    pd.testing.assert_frame_equal(X, table)
    X.iloc[0, :3] = [-1, -1.5, pd.NaT]
    assert X.iloc[0, :2].tolist() == [-1, -1.5]
