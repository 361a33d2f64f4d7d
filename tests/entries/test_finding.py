import io
import os
import stat
import struct
import unicodedata
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.entries.archive import unpack
from harness.entries.find import find_entries, read_entry, resolve_entry
from harness.entries.limits import MAX_BYTES, MAX_DEPTH, MAX_FILES, Unusable
from harness.errors import InputError
from harness.records import Form

MODEL = b"def build():\n    pass\n"
PLAIN = {"model.py": MODEL, "helpers/extra.py": b"x = 1\n"}


def lay_out(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def zipped(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content, method)
    return out.getvalue()


def from_zip(tmp_path, content):
    return read_entry(lay_out(tmp_path, {"ada.zip": content}) / "ada.zip")


def test_each_form_is_found_and_each_stray_is_named(tmp_path):
    entries = ["a.py", "b.IPYNB", "c.R", "d.csv", "e.v2.csv.gz", "f.py/model.py"]
    strays = [".hidden.py", "README.md", "g.py.txt", "~$d.xlsx"]
    litter = [".DS_Store", ".gitkeep", "__pycache__/a.pyc", "._a.py", "env/pyvenv.cfg"]
    found, reported = find_entries(lay_out(tmp_path, dict.fromkeys(entries + strays + litter, b"")))
    assert [(entry.team, entry.form) for entry in found] == [
        ("a", Form.PYTHON),
        ("b", Form.NOTEBOOK),
        ("c", Form.R),
        ("d", Form.PREDICTIONS),
        ("e.v2", Form.PREDICTIONS),
        ("f.py", Form.PYTHON),
    ]
    assert reported == strays


@pytest.mark.parametrize("other", ["zoé.zip", "ZOÉ.py", unicodedata.normalize("NFD", "zoé.R")])
def test_two_entries_for_one_team_are_that_teams_fault_alone(tmp_path, other):
    (bob, zoe), _ = find_entries(lay_out(tmp_path, {"zoé.py": MODEL, other: b"", "bob.py": MODEL}))
    faulty, sound = (bob, zoe) if bob.fault else (zoe, bob)
    assert "zoé.py" in faulty.fault and other in faulty.fault
    assert (sound.team, sound.fault) == ("bob", "")


@pytest.mark.parametrize("wrapper", ["", "ada/", "hand in/final/", "./", "ada\\"])
def test_a_zip_with_wrappers_and_litter_equals_the_plain_folder(tmp_path, wrapper):
    litter = [".DS_Store", ".git/HEAD", "__pycache__/model.pyc", "env/pyvenv.cfg", "env/model.py"]
    files = {wrapper + name: content for name, content in PLAIN.items()}
    files |= {wrapper + name: b"x" for name in litter} | {"__MACOSX/._model.py": b"x"}
    plain = read_entry(lay_out(tmp_path / "ada", PLAIN))
    assert plain.files == PLAIN
    assert from_zip(tmp_path, zipped(files)).digest == plain.digest


@pytest.mark.parametrize(
    ("files", "main"),
    [
        ({"model.py": b"", "model.ipynb": b"", "predictions.csv": b""}, "model.py"),
        ({"Model.r": b"", "data/train.csv": b""}, "Model.r"),
        ({"final.py": MODEL, "plots.py": b""}, "final.py"),
        ({"README.txt": b"", "work/model.py": b""}, "model.py"),
        ({"out.csv": b"", "report.pdf": b""}, "out.csv"),
        ({"lab.R": b"", "Submission.csv": b"", "sample_predictions.csv": b""}, "Submission.csv"),
        ({"submissions/starter.py": MODEL, "submissions/owls.py": MODEL}, "owls.py"),
        ({"lab.py": MODEL, "submission.csv": b""}, "lab.py"),
        ({"code.zip": zipped(PLAIN), "report.pdf": b""}, "model.py"),
    ],
)
def test_the_model_is_picked_out_of_a_folder(tmp_path, files, main):
    assert read_entry(lay_out(tmp_path, files)).main == main


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({}, "is empty"),
        ({"report.pdf": b""}, 'It holds "report.pdf"'),
        ({"one.py": MODEL, "two.py": MODEL}, "more than one model"),
        ({"a/model.py": b"", "b/model.py": b""}, "more than one model"),
        ({"../model.py": b""}, "leaves its folder"),
        ({"a\\..\\..\\model.py": b""}, "leaves its folder"),
        ({"/tmp/model.py": b""}, "leaves its folder"),
        ({"C:/model.py": b""}, "leaves its folder"),
        ({"model.py": b"", "./model.py": b""}, "twice"),
        ({"model.py": b"", "model.py/x": b""}, "as a file and as a folder"),
        ({"model.py": b"", "x" * 256: b""}, "too long"),
        ({"a/" * MAX_DEPTH + "model.py": b""}, "16 deep"),
        ({f"{number}.py": b"" for number in range(MAX_FILES + 1)}, "1,000 files"),
    ],
)
def test_a_bad_zip_is_refused_with_its_reason(tmp_path, files, words):
    assert words in from_zip(tmp_path, zipped(files)).fault


def test_a_zip_is_judged_by_its_list_and_never_inflated_past_it(tmp_path):
    def claiming(size):
        content = bytearray(zipped({"model.py": b"0" * 100_000}))
        struct.pack_into("<I", content, content.index(b"PK\x01\x02") + 24, size)
        return bytes(content)

    assert "100 MB" in from_zip(tmp_path, claiming(MAX_BYTES + 1)).fault
    assert "damaged" in from_zip(tmp_path, claiming(10)).fault
    assert "compression" in from_zip(tmp_path, zipped(PLAIN, zipfile.ZIP_BZIP2)).fault


@given(st.data())
def test_a_damaged_zip_gives_its_files_or_a_reason(data):
    content = bytearray(zipped(PLAIN))
    for _ in range(3):
        content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    try:
        files = unpack(bytes(content))
    except Unusable as fault:
        assert str(fault).endswith(".")
    else:
        assert set(files.values()) <= {*PLAIN.values(), b""}


def test_links_and_pipes_are_never_opened(tmp_path):
    labels = lay_out(tmp_path / "data", {"test.csv": b"id,y\n1,1\n", "model.py": MODEL})
    submissions = lay_out(
        tmp_path / "submissions", {"inner/model.py": MODEL, "sub/model.py": MODEL}
    )
    (submissions / "file.csv").symlink_to(labels / "test.csv")
    (submissions / "folder").symlink_to(labels)
    (submissions / "inner/labels.csv").symlink_to(labels / "test.csv")
    (submissions / "sub/data").symlink_to(labels)
    os.mkfifo(submissions / "pipe.py")
    link = zipfile.ZipInfo("labels.csv")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    (submissions / "zip.zip").write_bytes(zipped({"model.py": MODEL, link: b"../data/test.csv"}))
    entries, _ = find_entries(submissions)
    assert len(entries) == 6
    for entry in entries:
        assert not entry.files
        assert ("is a pipe" if entry.team == "pipe" else "is a link") in entry.fault


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "ada.csv").open("wb") as file:
        file.truncate(100 * MAX_BYTES)
    assert "more than 100 MB" in read_entry(tmp_path / "ada.csv").fault


def test_names_that_are_not_text_stay_apart(tmp_path):
    names = [os.fsdecode(b"caf\xe9.py"), os.fsdecode(b"caf\xe8.py")]
    entries, _ = find_entries(lay_out(tmp_path, dict.fromkeys(names, MODEL)))
    assert [(entry.team, entry.fault) for entry in entries] == [("caf\\xe8", ""), ("caf\\xe9", "")]


def test_an_entry_is_named_by_its_team_or_its_path(tmp_path, monkeypatch):
    lay_out(tmp_path, {"submissions/Ada.py": MODEL, "draft/model.py": MODEL})
    monkeypatch.chdir(tmp_path / "draft")
    assert resolve_entry(tmp_path, "ada").source == "Ada.py"
    assert resolve_entry(tmp_path, "../submissions/Ada.py").team == "Ada"
    assert resolve_entry(tmp_path, ".").team == "draft"
    with pytest.raises(InputError, match='Did you mean "Ada"'):
        resolve_entry(tmp_path, "adda")
