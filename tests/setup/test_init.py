import gzip
import http.server
import re
import threading
import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from projects import harness, synthetic_table
from sklearn.model_selection import train_test_split
from typer.testing import CliRunner

from harness.cli.app import build_app
from harness.competition.config import check_rules, read_competition
from harness.competition.data_rules import DataRules
from harness.competition.new_folder import create_files
from harness.competition.rules_text import rules_text
from harness.competition.splitting import Draw, parse_shares
from harness.errors import InputError

TABLE = synthetic_table(300, seed=1)
TRAIN, TEST = TABLE[:200], TABLE[200:]


def test_the_command_divides_a_table_and_says_what_it_made(tmp_path):
    TABLE.to_csv(tmp_path / "all.csv", index=False)
    call = ["init", "lab", "--data", "all.csv", "--target", "y", "--split", "60/20/20"]
    said = harness(*call, "--id", "id", "--drop", "b", "--title", 'Lab "1"', cwd=tmp_path).stdout
    for part, rows in (("train", 180), ("validation", 60), ("test", 60)):
        positives = (pd.read_csv(tmp_path / f"lab/data/{part}.csv").y == "Yes").sum()
        assert re.search(rf"{part} +{rows} +{positives} +{positives / rows:.1%}", said)
    assert "harness -C lab run" in said
    assert "leak" not in said
    assert not any((tmp_path / "lab/submissions").iterdir())
    text = (tmp_path / "lab/competition.toml").read_text()
    rules = tomllib.loads(text)
    assert rules["title"] == 'Lab "1"'
    assert (rules["data"]["positive"], rules["data"]["drop"]) == ("Yes", ["b"])

    assert "already exists" in harness(*call, "--seed", 5, cwd=tmp_path, expect=2).stderr
    assert (tmp_path / "lab/competition.toml").read_text() == text


@pytest.mark.parametrize("group", [[], ["teams"], ["live"]])
def test_help_cuts_no_summary(group):
    assert (
        "..."
        not in CliRunner().invoke(build_app(), [*group, "--help"]).output.split("\nCommands:")[1]
    )


def test_every_data_setting_is_an_option():
    options = set(re.findall(r"--[a-z-]+", harness("init", "--help").stdout)) - {"--help"}
    assert {f"--{name.replace('_', '-')}" for name in DataRules.model_fields} <= options


@pytest.mark.parametrize("stratify", [True, False])
@pytest.mark.parametrize(("positive", "negative"), [("Yes", "No"), ("Cancelled", "Kept"), (10, 2)])
def test_a_split_takes_the_rows_that_scikit_learn_takes(init, stratify, positive, negative):
    table = TABLE.assign(y=np.where(TABLE.y == "Yes", positive, negative))
    options = {} if stratify else {"no_stratify": True}
    _, data = init(data=table, split="60/20/20", id="id", seed=7, positive=[positive], **options)

    def draw(rows, share):
        by = rows.y if stratify else None
        return train_test_split(rows, test_size=share, random_state=7, stratify=by)

    rest, test = draw(table, 0.2)
    train, validation = draw(rest, 0.25)
    assert list(data.train_ids) == list(train.id)
    assert list(data.split.y_train) == list(train.y == positive)
    assert list(data.split.X_train.a) == list(train.a)
    assert list(data.validation_ids) == list(validation.id)
    assert set(data.test_ids) == set(test.id)


@pytest.mark.parametrize("seed", [0, b"secret"])
def test_the_reference_split_has_its_known_sizes(seed):
    labels = (np.arange(48_486) < 8_421).astype(np.int64)
    parts = Draw(seed, stratify=True).split(labels, parse_shares("60/20/20")).values()
    assert [len(rows) for rows in parts] == [29_091, 9_697, 9_698]
    assert [labels[rows].sum() for rows in parts] == [5_053, 1_684, 1_684]


@given(
    st.integers(40, 300),
    st.integers(10, 40),
    st.integers(10, 40),
    st.integers(0, 2**32 - 1) | st.binary(),
)
def test_every_row_lands_in_exactly_one_part(rows, validation, test, seed):
    shares = parse_shares(f"{100 - validation - test}/{validation}/{test}")
    labels = (np.arange(rows) % 3 == 0).astype(np.int64)
    parts = Draw(seed, stratify=True).split(labels, shares)
    assert sorted(np.concatenate(list(parts.values()))) == list(range(rows))
    assert abs(len(parts["validation"]) - rows * validation / 100) <= 1
    assert abs(labels[parts["test"]].sum() - labels.mean() * len(parts["test"])) <= 0.5 + 1e-9


@pytest.mark.parametrize("stratify", [True, False])
def test_a_secret_draw_gives_each_row_and_each_place_the_same_chance(stratify):
    labels, shares = np.repeat([0, 1], [30, 10]), parse_shares("80/20")
    tests = np.array([Draw(b"%d" % n, stratify).split(labels, shares)["test"] for n in range(1000)])
    assert np.bincount(tests.ravel()) / 1000 == pytest.approx(0.2, abs=0.05)
    assert labels[tests].mean(axis=0) == pytest.approx(0.25, abs=0.05)


@given(st.text(), st.text(min_size=1), st.lists(st.text(), max_size=2))
def test_any_title_and_column_name_survive_in_the_written_rules(title, target, drop):
    data = {"train": "t.csv", "target": target, "drop": drop}
    rules = check_rules({"title": title, "data": data}, "rules")
    read = check_rules(tomllib.loads(rules_text(rules)), "rules")
    assert read.model_dump() == rules.model_dump()


def test_unlabelled_rows_stay_with_train_and_out_of_the_shares(init):
    table = TABLE.assign(y=np.resize(["heart", "skin", "eye", "Unknown", "", "heart"], 300))
    classes = {"positive": ["heart"], "negative": ["rest"], "unlabelled": ["Unknown"]}
    overview, data = init(data=table, split="75/25", id="id", **classes)
    sizes = [(part.name, part.rows, part.positives) for part in overview.parts]
    assert sizes == [("train", 150, 75), ("test", 50, 25), ("unlabelled", 100, None)]
    assert set(data.train_classes) == {"heart", "skin", "eye"}


def test_a_european_file_is_divided_into_parts_that_read_the_same(init, tmp_path):
    rows = [f"{n:03};{n},125;0{n % 9 + 1}/02/2024;{n % 3};café;{n % 2}" for n in range(40)]
    (tmp_path / "all.txt").write_text("\n".join(["id;x;day;zone;word;y", *rows]), "cp1252")
    reading = {"encoding": "cp1252", "separator": ";", "decimal": ",", "dates": "day-first"}
    _, data = init(
        data=str(tmp_path / "all.txt"),
        split="50/50",
        id="id",
        text=["zone"],
        private=0.5,
        **reading,
    )
    for ids, X in ((data.train_ids, data.split.X_train), (data.test_ids, data.split.X_test)):
        assert {len(name) for name in ids} == {3}
        assert list(X.x) == [int(name) + 0.125 for name in ids]
        assert set(X.day.dt.month) == {2}
        assert (set(X.zone), set(X.word)) == ({"0", "1", "2"}, {"café"})


def test_fixed_tables_are_copied_byte_for_byte(init, tmp_path):
    packed = gzip.compress(TRAIN.to_csv(sep=";", index=False).encode())
    (tmp_path / "Lab 1.CSV.gz").write_bytes(packed)
    _, data = init(train=str(tmp_path / "Lab 1.CSV.gz"), validation=TEST[:50], test=TEST[50:])
    assert (tmp_path / "lab/data/train.csv.gz").read_bytes() == packed
    assert len(data.split.X_validation) == 50


def test_tables_that_already_lie_in_place_are_used_there(init, tmp_path):
    (tmp_path / "data").mkdir()
    TRAIN.to_csv(tmp_path / "data/train.csv", index=False)
    overview, data = init(".", train=str(tmp_path / "data/train.csv"), test=TEST)
    assert len(data.split.X_train) == 200
    assert overview.likely_id == "id"


@pytest.mark.parametrize("with_solution", [False, True])
def test_private_rows_are_a_stratified_share_of_the_test_rows(init, with_solution):
    tables = {"test": TEST}
    if with_solution:
        tables = {"test": TEST.drop(columns="y"), "solution": TEST[["id", "y"]][::-1]}
    _, data = init(train=TRAIN, id="id", private=0.7, **tables)
    answers = data.answers
    assert (answers.private.sum(), answers.public.sum()) == (70, 30)
    assert abs(answers.labels[answers.private].sum() - 0.7 * answers.labels.sum()) < 1
    assert list(answers.labels) == list(TEST.set_index("id").y[data.test_ids] == "Yes")


def test_one_table_can_have_its_own_reading_setting(init, tmp_path):
    TEST.to_csv(tmp_path / "bare.csv", index=False, header=False)
    call = {"train": TRAIN, "test": str(tmp_path / "bare.csv"), "id": "id", "private": 0.5}
    with pytest.raises(InputError, match=r"(?s)bare\.csv.*--file test\."):
        init(**call)
    _, data = init(**call, file=["test.header_row=0", *(f"test.columns={c}" for c in TEST)])
    assert set(data.test_ids) == set(TEST.id)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"train": TRAIN}, "init needs --test"),
        ({"data": TABLE}, "init needs --split"),
        ({"data": TABLE, "split": "75/25", "test": TEST}, "--test cannot go with --data"),
        ({"example": True}, "--target cannot go with --example"),
        ({"data": TABLE, "split": "60/30"}, "adds up to 90"),
        ({"data": TABLE, "split": "100/0"}, "shares above 0"),
        ({"data": TABLE, "split": "most"}, "Write 75/25"),
        ({"data": TABLE, "split": "99.9/0.1"}, "too few rows"),
        ({"data": TABLE, "split": "75/25", "private": 50.0}, "between 0 and 1"),
        ({"data": TABLE, "split": "75/25", "seed": -1}, "--seed has -1"),
        ({"data": TABLE, "split": "75/25", "dates": "dayfirst"}, "--dates has .* Did you mean"),
        ({"data": TABLE, "split": "75/25", "file": ["test.sheet=1"]}, "The tables are train"),
        ({"data": TABLE, "split": "75/25", "target": "color"}, 'data.csv has no .*"colour"'),
        ({"data": TABLE, "split": "75/25", "drop": ["color"]}, 'data.csv has no .*"colour"'),
        ({"data": TABLE.assign(y="No"), "split": "75/25"}, "only one class"),
        ({"data": TABLE.replace({"Yes": "A", "No": "B"}), "split": "75/25"}, "--positive"),
        ({"data": "absent.csv", "split": "75/25"}, "no file absent.csv"),
        ({"data": TABLE.assign(usage="Public"), "split": "75/25", "private": 0.5}, "already have"),
        ({"data": TABLE, "split": "99.9/0.1", "seed": 0}, "too few rows"),
        ({"train": TRAIN, "test": TEST.drop(columns="y")}, "--solution"),
        ({"train": TRAIN, "test": TEST.assign(usage="Public"), "private": 0.5}, "already have"),
    ],
)
def test_a_wrong_call_is_explained_and_makes_nothing(init, tmp_path, options, said):
    with pytest.raises(InputError, match=said):
        init("course/lab", **options)
    assert not (tmp_path / "course").exists()


def test_a_file_in_the_way_is_kept_and_nothing_is_added(init, tmp_path):
    (tmp_path / "lab/data").mkdir(parents=True)
    (tmp_path / "lab/data/test.csv").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        init(train=TRAIN, test=TEST)
    assert [path.name for path in (tmp_path / "lab").rglob("*")] == ["data", "test.csv"]
    assert (tmp_path / "lab/data/test.csv").read_text() == "mine"


def test_a_write_that_fails_midway_is_undone(tmp_path):
    with pytest.raises(InputError, match="Nothing was made"):
        create_files(tmp_path / "a/b", {"data/first": b"1", "data/first/second": b"2"})
    assert not any(tmp_path.iterdir())


@pytest.fixture(scope="module")
def site():
    content = TABLE.to_csv(index=False).encode()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(404 if self.path == "/gone" else 200)
            self.send_header("Content-Type", "text/html" if self.path == "/page" else "text/csv")
            length = {"/cut": len(content) + 9, "/huge": 10**12}.get(self.path, len(content))
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(content)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("no_proxy", "127.0.0.1")
            yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_table_from_a_url_is_saved_into_the_folder(init, site, tmp_path):
    _, data = init(data=f"{site}/visits.csv?version=2.1", split="75/25")
    assert len(data.split.X_train) == 225
    assert (tmp_path / "lab/data/source.csv").read_bytes() == TABLE.to_csv(index=False).encode()


@pytest.mark.parametrize(
    ("path", "said"),
    [("gone", "404"), ("page", "a web page"), ("cut", "9 bytes early"), ("huge", "the limit")],
)
def test_a_bad_download_is_explained_and_makes_nothing(init, site, tmp_path, path, said):
    with pytest.raises(InputError, match=said):
        init(data=f"{site}/{path}", split="75/25")
    assert not (tmp_path / "lab").exists()


@pytest.mark.parametrize(
    "tables", [{"data": TABLE, "split": "75/25"}, {"train": TRAIN, "test": TEST}]
)
def test_the_target_and_the_id_keep_the_spelling_of_the_table(init, tables):
    _, data = init(**tables, target="Y", id="ID")
    assert (data.split.y_train.name, data.id_name) == ("y", "id")


def test_a_folder_of_several_competitions_names_them_all(tmp_path):
    for name in ("lab 2", "kit", "lab 1"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "competition.toml").touch()
    with pytest.raises(InputError, match='folders "kit", "lab 1" and "lab 2" each have one'):
        read_competition(tmp_path)
