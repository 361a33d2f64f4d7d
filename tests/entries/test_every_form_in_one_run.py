import json
import os
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from projects import LOGISTIC, make_project

needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")

FIT = "fit_predict <- function(train, test) {\n%s\n}\n"
GLM = FIT % 'predict(glm(No.show ~ Age, binomial, train), test, type = "response")'
RANDOM = FIT % "runif(nrow(test))"
R_ENTRIES = {
    "glm": GLM,
    "windows": "\ufeff# Café\r\n" + GLM.replace("\n", "\r\n"),
    "random": RANDOM,
    "random_again": RANDOM,
    "types": FIT
    % """
        stopifnot(
          identical(names(train), c(names(test), "No.show")), all(train$No.show %in% 0:1),
          inherits(train$Visit.day, "Date"), min(train$Visit.day) == as.Date("2024-01-20"),
          format(min(test$X1st.call)) == "2024-01-20 08:30:00", anyNA(train$third),
          all(train$third == 1 / 3 + train$Age, na.rm = TRUE), "grün" %in% train$colour,
          identical(levels(train$colour), levels(test$colour)), "new" %in% levels(train$colour)
        )
        plot(train$Age)
        cbind("1" = rep(0.25, nrow(test)), "0" = 0.75)""",
    "raises": "helper <- function(x) {\n  lm(y ~ nowhere)\n}\n" + FIT % "helper(train)",
    "syntax": "x <- 1\ny <- )\n",
    "package": "\nlibrary(notinstalled)\n",
    "endless": "f <- function() f()\n" + FIT % "f()",
    "nameless": "x <- 1\n",
    "quits": FIT % "quit()",
    "classes": FIT % "factor(test$Age > 40)",
    "short": FIT % "0.5",
    "log_odds": GLM.replace(', type = "response"', ""),
    "peeks": FIT % 'read.csv("TEST")',
}


def notebook(*sources):
    cells = [{"cell_type": "code", "source": source} for source in sources]
    return json.dumps({"nbformat": 4, "cells": cells})


def widen(path):
    table = pd.read_csv(path).rename(columns={"y": "No-show"})
    steps = pd.to_timedelta(np.arange(len(table)) % 9, "D")
    table["Age"] = (40 + 10 * table["a"]).round()
    table["third"] = (1 / 3 + table["Age"]).mask(table.index == 3)
    table["Visit day"] = pd.Timestamp("2024-01-20") + steps
    table["1st call"] = pd.Timestamp("2024-01-20 08:30") + steps
    table.loc[0, "colour"] = "new" if path.stem == "test" else "grün"
    table.to_csv(path, index=False)
    return table


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    project = make_project(tmp_path_factory.mktemp("forms"))
    rules = project.folder / "competition.toml"
    rules.write_text(rules.read_text().replace('"y"', '"No-show"'))
    widen(project.folder / "data/train.csv")
    test = widen(project.folder / "data/test.csv")
    project.submit("plain", LOGISTIC)
    project.submit("logit", 'from harness.models import Logit\nbuild = lambda: Logit("Age")')
    with zipfile.ZipFile(project.folder / "submissions/zipped.zip", "w") as archive:
        archive.writestr("final/model.py", "from ours import build")
        archive.writestr("final/ours.py", LOGISTIC)
        archive.writestr("__MACOSX/final/._model.py", "\0")
    explore = "%matplotlib inline\nimport pandas as pd\ndf = pd.read_csv('train.csv')\ndf.hist()"
    project.write("submissions/book.ipynb", notebook(explore, LOGISTIC, "build().fit(df, df.y)"))
    project.write("submissions/needs_data.ipynb", notebook(explore, "def build(): return df"))
    project.write("submissions/bad_cell.ipynb", notebook("", "def build():\n    return 1 / 0"))
    guesses = test[["id"]].assign(probability=np.where(test["No-show"] == "Yes", 0.8, 0.2))
    guesses.sample(frac=1, random_state=0).to_csv(project.folder / "submissions/file.csv")
    for team, source in R_ENTRIES.items():
        source = source.replace("TEST", str(project.folder / "data/test.csv"))
        project.write(f"submissions/{team}.R", source)
    project.write("submissions/helped/model.R", 'source("more.R")\n')
    project.write("submissions/helped/more.R", FIT % "\nstop('no luck')")
    project.write("submissions/notes.txt", "")
    done = project.harness("run")
    return project, project.results(), done.stdout + done.stderr


def test_a_zip_and_a_notebook_score_as_the_plain_file(course):
    _, results, _ = course
    assert results["plain"]["status"] == "ok"
    assert {results[team]["log_loss"] for team in ("zipped", "book")} == {
        results["plain"]["log_loss"]
    }


def test_a_shuffled_prediction_file_is_scored_and_marked_as_not_refit(course):
    _, results, _ = course
    assert results["file"]["log_loss"] == pytest.approx(-np.log(0.8))
    assert (results["file"]["refit"], results["plain"]["refit"]) == (False, True)


def test_a_stray_file_is_reported(course):
    assert "notes.txt" in course[2]


def test_a_notebooks_errors_name_the_cell(course):
    _, results, _ = course
    assert "bad_cell.ipynb, cell 2, line 2" in results["bad_cell"]["message"]
    assert "cell 1, line 3" in results["needs_data"]["message"]
    assert "build uses `df`" in results["needs_data"]["message"]


@needs_r
def test_glm_in_r_scores_as_logit_does(course):
    _, results, _ = course
    for team in ("glm", "windows"):
        assert results[team]["log_loss"] == pytest.approx(results["logit"]["log_loss"], abs=1e-8)


@needs_r
def test_r_is_seeded_and_gets_the_types_that_it_expects(course):
    _, results, _ = course
    assert results["random"]["log_loss"] == results["random_again"]["log_loss"] > 0
    assert results["types"]["status"] == "ok", results["types"]["message"]
    assert results["types"]["log_loss"] < 0.8


@needs_r
@pytest.mark.parametrize(
    ("team", "status", "words"),
    [
        ("raises", "failed", "raises.R, line 2, in fit_predict: object 'y' not found"),
        ("helped", "failed", "more.R, line 3, in fit_predict: no luck"),
        ("syntax", "failed", "syntax.R, line 2: syntax error"),
        ("package", "failed", "package.R, line 2, in source: there is no package"),
        ("endless", "failed", "in fit_predict: "),
        ("nameless", "failed", "has no fit_predict"),
        ("quits", "failed", "quit with status 0"),
        ("classes", "invalid", "returned factor"),
        ("short", "invalid", "1 predictions for 200 rows"),
        ("log_odds", "invalid", 'predict on a glm needs type = "response"'),
        ("peeks", "failed", "Data arrives through fit_predict"),
    ],
)
def test_a_fault_in_r_names_its_place(course, team, status, words):
    result = course[1][team]
    assert words in result["message"]
    assert result["status"] == status


def test_without_r_only_the_r_entry_fails(project):
    project.submit("plain", LOGISTIC)
    project.write("submissions/glm.R", GLM)
    project.harness("run", env={"PATH": os.devnull})
    results = project.results()
    assert results["plain"]["status"] == "ok"
    assert "needs R, which is not installed" in results["glm"]["message"]
