import runpy

import pandas as pd
import pytest
from projects import REPOSITORY, Project, harness

from harness.competition.example import ENTRY_DIGESTS, is_example_entry, source_digest
from harness.entries.find import read_entry

SUBMISSIONS = REPOSITORY / "submissions"


def test_the_tables_are_what_the_generator_writes(tmp_path):
    runpy.run_path(REPOSITORY / "data/generate.py")["main"](tmp_path)
    for name in ("train.csv", "test.csv"):
        kept = pd.read_csv(REPOSITORY / "data" / name)
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / name), kept)


def test_the_pinned_digests_are_current():
    found = {name: source_digest((SUBMISSIONS / name).read_bytes()) for name in ENTRY_DIGESTS}
    assert found == ENTRY_DIGESTS, "update ENTRY_DIGESTS in harness/competition/example.py"


def test_only_a_shipped_entry_with_nothing_added_is_recognised(tmp_path):
    source = (SUBMISSIONS / "forest.py").read_text().encode()

    def recognised(files, entry="forest.py"):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content)
        return is_example_entry(read_entry(tmp_path / entry))

    assert recognised({"forest.py": source})
    assert recognised({"forest.py": source.replace(b"\n", b"\r\n")})
    assert not recognised({"forest.py": source + b"print()\n"})
    assert not recognised({"forest.R": source}, "forest.R")
    assert not recognised({"forest/model.py": source, "forest/sklearn.py": b"print()"}, "forest")


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example") / "my lab"
    assert f"harness -C '{folder}' run" in harness("init", folder, "--example").stdout
    return Project(folder)


def test_the_copy_has_the_entries_and_not_the_generator(example):
    assert {path.name for path in (example.folder / "submissions").iterdir()} == {*ENTRY_DIGESTS}
    assert not list(example.folder.rglob("generate.py"))
    assert "synthetic" in (example.folder / "data/README.md").read_text()


def test_every_model_but_age_alone_beats_the_baseline_on_both_scores(example):
    example.harness("run")
    results = example.results()
    assert results.pop("age_only")["beats_baseline"] == {"log_loss": True, "error": False}
    assert len(results) == 5
    for entry in results.values():
        assert entry["beats_baseline"] == {"log_loss": True, "error": True}, entry
