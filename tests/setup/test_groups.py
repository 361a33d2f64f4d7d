"""init --group: rows that belong together stay together."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from projects import harness, synthetic_table

from harness.competition.config import read_competition
from harness.competition.splitting import Draw, parse_shares
from harness.errors import InputError

# Patients come from once to dozens of times, and their visits tend to end alike.
VISITS = synthetic_table(1500, seed=5).sort_values("a")
VISITS["PatientId"] = np.repeat(range(1500), np.random.default_rng(0).geometric(0.2, 1500))[:1500]
CALL = {"split": "60/20/20", "id": "id", "private": 0.5, "group": "patient id"}


def parts(folder):
    tables = {path.stem: pd.read_csv(path) for path in (folder / "data").iterdir()}
    return tables | dict(list(tables.pop("test").groupby("Usage")))


def patients_in_two(tables):
    return pd.concat(table.PatientId.drop_duplicates() for table in tables).duplicated().sum()


def test_whole_patients_go_to_each_part_near_its_share_and_the_class_balance(tmp_path):
    VISITS.to_csv(tmp_path / "visits.csv", index=False)
    call = [word for name, value in CALL.items() for word in (f"--{name}", value)]
    said = harness("init", "lab", "--data", "visits.csv", "--target", "y", *call, cwd=tmp_path)
    found = parts(tmp_path / "lab")
    assert patients_in_two(found.values()) == 0 and "--group" not in said.stdout
    for name, share in {"train": 0.6, "validation": 0.2, "Public": 0.1, "Private": 0.1}.items():
        assert len(found[name]) / len(VISITS) == pytest.approx(share, abs=0.005)
        positives = (found[name].y == "Yes").mean()
        assert positives == pytest.approx((VISITS.y == "Yes").mean(), abs=0.015)
    assert read_competition(tmp_path / "lab").rules.tuning.group == "patient id"


def test_the_draw_of_groups_repeats_and_hangs_on_the_test_labels(init):
    def private(folder, table):
        return parts(init(folder, data=table, drop=["PatientId"], **CALL)[0].folder)["Private"]

    first = private("lab", VISITS)
    assert first.equals(private("again", VISITS))
    guess = VISITS.assign(y=VISITS.y.mask(VISITS.id == first.id[first.y == "No"].iloc[0], "Yes"))
    assert first.id.isin(private("guess", guess).id).mean() < 0.4


def test_private_rows_of_a_fixed_test_table_are_whole_groups_too(init):
    test = VISITS[1::2]
    solution = test[["id", "y"]].sort_values("id")
    tables = {"train": VISITS[::2], "test": test.drop(columns="y"), "solution": solution}
    overview, _ = init(**tables, id="id", private=0.5, group="PatientId")
    marked = pd.read_csv(overview.folder / "data/solution.csv").merge(test[["id", "PatientId"]])
    assert marked.groupby("PatientId").Usage.nunique().max() == 1
    assert (marked.Usage == "Private").mean() == pytest.approx(0.5, abs=0.01)


def test_rows_without_a_group_are_drawn_one_by_one(init):
    table = VISITS.assign(PatientId=VISITS.PatientId.where(np.arange(1500) % 2 == 0))
    found = parts(init(data=table, **CALL)[0].folder)
    assert all(0.3 < part.PatientId.isna().mean() < 0.7 for part in found.values())


def test_without_a_group_patients_on_both_sides_are_named_but_not_clinics(init):
    table = VISITS.assign(ClinicId=np.arange(1500) % 7).sort_values("id")
    (leak,) = init(data=table, split="75/25", id="id")[0].leaks
    assert '--group "PatientId" --drop "PatientId"' in leak


def test_equal_rows_of_different_patients_are_no_leak_but_one_patients_are(init):
    siblings = VISITS[::25].assign(id=range(60), PatientId=range(2000, 2060))
    table, call = pd.concat([VISITS, siblings]), {"group": "PatientId", "drop": ["PatientId"]}
    assert init(data=table, split="75/25", id="id", **call)[0].leaks == []
    copies = table[:200].assign(id=range(100, 300))
    (leak,) = init("copied", train=table, test=copies, id="id", **call)[0].leaks
    assert "200 of 200 test rows equal" in leak


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"data": VISITS, "split": "75/25", "group": "Patient"}, '"PatientId"?\nCorrect --group'),
        ({"train": VISITS, "test": VISITS, "group": "Patient"}, '"PatientId"?\nCorrect --group'),
        ({"data": VISITS, "split": "75/25", "group": "y"}, "too few groups"),
        (
            {"train": VISITS, "test": VISITS.drop(columns="PatientId"), "private": 0.5}
            | {"group": "PatientId", "drop": ["PatientId"]},
            "cannot keep its groups together",
        ),
    ],
)
def test_a_group_that_cannot_be_kept_is_refused(init, options, words):
    with pytest.raises(InputError) as refusal:
        init(**options)
    assert words in str(refusal.value)


@given(st.integers(0, 2**32 - 1) | st.binary(), st.booleans())
def test_every_group_lands_whole_in_exactly_one_part(seed, stratify):
    groups, labels = np.arange(90) ** 2 // 300, np.arange(90) % 2
    found = Draw(seed, stratify).split(labels, parse_shares("70/30"), groups)
    assert sorted(np.concatenate(list(found.values()))) == list(range(90))
    assert not set(groups[found["train"]]) & set(groups[found["test"]])
