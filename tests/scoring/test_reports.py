import csv
import html
import io
import json
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from wcwidth import wcswidth

from harness.phrases import listed
from harness.records import Run, Status
from harness.reports.files import leaderboard_files
from harness.reports.layout import table
from harness.reports.terminal import leaderboard_text
from harness.reports.text import markdown_text, printable, spreadsheet_text

NAMES = ['Smith, "Jo"', "Équipe", "<b>x</b>", "=1+1", "a|b *c* [d](e)", "007", "1e3", "日本語"]
markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.fixture(scope="module")
def board(make_class):
    rows = make_class()
    entries = {name: rows.entry(0.4 * at) for at, name in enumerate(NAMES)}
    entries["broken"] = Run("broken", Status.FAILED, "=cmd() <i>\x1b[2J")
    return rows.rank(entries)


def test_the_json_has_the_documented_keys(board):
    document = json.loads(leaderboard_files(board)["leaderboard.json"])
    rules = {"format": 1, "scored": "all", "rows": 1000, "rank_by": "log_loss", "cutoff": 0.5}
    assert rules.items() <= document.items() and document["baseline"]["probability"] == 0.3
    first, last = document["entries"][0], document["entries"][-1]
    assert [entry["team"] for entry in document["entries"]] == [*NAMES, "broken"]
    assert first["beats_baseline"] == {"log_loss": True, "error": True}
    gain = document["baseline"]["log_loss"] - first["log_loss"]
    assert first["gain"]["log_loss"]["value"] == gain and first["params"] == {}
    empty = ["rank", "rank_low", "rank_high", "log_loss", "error", "auc", "brier", "balanced_error"]
    assert first.keys() == last.keys() and last["status"] == "failed"
    assert all(last[key] is None and first[key] is not None for key in empty)


def test_the_csv_keeps_names_as_text_and_numbers_exact(board):
    text = leaderboard_files(board)["leaderboard.csv"].decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [row["team"] for row in rows[:-1]] == [n.replace("=", "'=") for n in NAMES]
    assert float(rows[0]["log_loss"]) == board.entries[0].score.log_loss
    assert float(rows[-2]["log_loss_gain"]) < 0
    assert (rows[-1]["rank"], rows[-1]["message"]) == ("", r"'=cmd() <i>\x1b[2J")


def test_markdown_and_notebooks_show_names_as_typed(board):
    rendered = markdown.render(leaderboard_files(board)["leaderboard.md"].decode())
    for page in (rendered, board._repr_html_()):
        cells = [html.unescape(cell).strip() for cell in re.findall(r"<td[^>]*>([^<]*)</td>", page)]
        assert set(NAMES) <= set(cells) and "<i>" not in page


def test_the_frame_has_whole_ranks_and_missing_scores_for_failures(board):
    frame = board.to_frame()
    assert frame["rank"].dtype == "Int64" and frame["team"].tolist() == [*NAMES, "broken"]
    assert frame.iloc[-1][["rank", "log_loss"]].isna().all()


def test_the_terminal_shows_names_the_baseline_in_its_place_and_the_winners(board):
    text = leaderboard_text(board)
    lines = text.split("\n\n")[1].splitlines()[2:]
    names = [*NAMES]
    names.insert(sum(one.beats_baseline("log_loss") for one in board.entries), "(baseline)")
    assert all(f" {name} " in line for name, line in zip(names, lines, strict=True))
    assert len({wcswidth(line) for line in lines}) == 1, "wide letters keep the columns straight"
    assert lines[0].count("**") == 2 and "*" not in lines[-1]
    assert 'Winner on log-loss: Smith, "Jo" with' in text and "on error: " in text
    assert text.endswith(r"broken (failed): =cmd() <i>\x1b[2J")


@pytest.mark.parametrize("name", ["n" * 30, "word " * 50, "語" * 80, "n" * 250])
@pytest.mark.parametrize("final", [False, True])
def test_the_terminal_fits_100_columns_and_cuts_no_name(make_class, name, final):
    rows = make_class(200, private=True)
    entries = {name: rows.entry(0), "hard": 1 - rows.labels}
    entries["x"] = Run(f"x{name}", Status.FAILED, "m" * 300)
    text = leaderboard_text(rows.rank(entries, final=final, rank_by="brier", title=name))
    assert max(map(wcswidth, text.splitlines())) <= 100
    body = text.split("\n\n")[1].split("\n", 2)[2]
    body = re.sub(r"\(baseline\)|\(class blend\)|hard", "", body)
    assert "".join(filter(str.isalpha, body)) == name.replace(" ", "") and "Brier" in text


def test_every_file_records_trusted_entries_and_says_what_was_not_refit(make_class):
    rows = make_class()
    run = Run("a", Status.OK, predictions={"test": rows.entry(1)}, refit=False, cut_short=True)
    board = rows.rank({"a": run}, isolation="trusted")
    assert all(b"trusted" in content for content in leaderboard_files(board).values())
    text = leaderboard_text(board)
    assert "--trust-entries" in text and "not refit" in text and "cut short" in text
    assert "--trust-entries" not in leaderboard_text(rows.rank({"a": run}))


@given(st.text(alphabet="a1 _*`[]()<>&|\\#-+.!~:/=é", min_size=1).map(str.strip).filter(bool))
@example("1. a")
@example("- a")
@example("&amp;")
def test_any_text_renders_as_itself_in_markdown(text):
    page = markdown.render(f"- {markdown_text(text)}")
    assert html.unescape(re.fullmatch(r"<ul>\n<li>([^<]*)</li>\n</ul>\n", page)[1]) == text


@given(st.lists(st.lists(st.text(max_size=80), min_size=3, max_size=3), max_size=4))
def test_any_table_fits_the_width_and_holds_no_control_character(rows):
    for line in table(rows, ["a", "b", "c"]).split("\n"):
        assert 0 <= wcswidth(line) <= 100


def test_text_that_a_terminal_or_spreadsheet_would_act_on_is_made_plain():
    assert printable("a\r\n\x1b]0;x\x07\u202e\udce9é") == r"a\r\n\x1b]0;x\x07\u202e\udce9é"
    typed = ["=a", "+a", "-a", "@a", " =a", "\t=a", "a=b"]
    expected = ["'=a", "'+a", "'-a", "'@a", "' =a", r"\t=a", "a=b"]
    assert [spreadsheet_text(text) for text in typed] == expected


def test_a_long_list_of_names_is_cut_with_a_count():
    assert [listed("abcdefg"[:size], 3) for size in (0, 1, 2, 3, 7)] == [
        *("", "a", "a and b", "a, b and c", "a, b and 5 more")
    ]
