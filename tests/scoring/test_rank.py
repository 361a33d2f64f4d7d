import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter
from sklearn.metrics import log_loss

from harness.errors import InputError
from harness.metrics import SCORE_WORDS
from harness.records import Run, Status
from harness.reports.files import leaderboard_files
from harness.reports.pages.leaderboard import leaderboard_pages
from harness.reports.terminal import leaderboard_text
from harness.scoring.leaderboard import Leaderboard


def ranks(board):
    return [(entry.team, entry.rank) for entry in board.entries]


def by_team(board):
    return {entry.team: entry for entry in board.entries}


def test_equal_entries_share_a_rank_and_failed_ones_come_last(make_class):
    rows = make_class()
    twin = rows.entry(1.0)
    entries = {"Zed": twin, "bo": twin.copy(), "worst": rows.entry(3), "best": rows.entry(0)}
    board = rows.rank({"a": Run("a", Status.TIMEOUT, "Too\nslow."), **entries})
    assert ranks(board) == [("best", 1), ("bo", 2), ("Zed", 2), ("worst", 4), ("a", None)]
    assert [(one.rank_low, one.rank_high) for one in board.ranked] == [
        (1, 1),
        (2, 3),
        (2, 3),
        (4, 4),
    ]
    assert board.failed[0].message == "Too slow." and board.failed[0].score is None


def test_entries_that_differ_in_the_sixth_decimal_get_distinct_ranks(make_class):
    rows = make_class()
    p = rows.entry(1.0)
    board = rows.rank({"a": p, "z": p + 1e-6 * (rows.labels - p)})
    assert ranks(board) == [("z", 1), ("a", 2)]
    assert "Scores that look equal are split by digits that are not" in leaderboard_text(board)


def test_equal_errors_are_split_by_log_loss_but_share_the_win_on_error(make_class):
    rows = make_class()
    p = rows.entry(0)
    board = rows.rank({"a-timid": 0.5 + (p - 0.5) / 10, "bold": p}, rank_by="error")
    assert ranks(board) == [("bold", 1), ("a-timid", 2)]
    assert board.winners == {"log_loss": ("bold",), "error": ("a-timid", "bold")}


def test_the_same_number_of_hard_misses_on_different_rows_is_a_tie_with_a_note(make_class):
    rows = make_class()
    entries = {str(k): rows.labels ^ (rows.random.permutation(1000) < 137) for k in range(8)}
    board = rows.rank(entries | {"soft": rows.entry(1)})
    assert [entry.rank for entry in board.entries] == [1] + [2] * 8
    assert ["exactly 0 or 1" in entry.message for entry in board.entries] == [False] + [True] * 8


def test_a_higher_auc_ranks_first(make_class):
    rows = make_class()
    board = rows.rank({"noisy": rows.entry(1), "sharp": rows.entry(0) / 100}, rank_by="auc")
    assert ranks(board) == [("sharp", 1), ("noisy", 2)]
    assert (board.entries[0].rank_high, board.winners["log_loss"]) == (1, ("noisy",))


@pytest.mark.parametrize("rank_by", SCORE_WORDS)
def test_rows_of_one_class_are_scored_without_auc(make_class, rank_by):
    rows = make_class(100)
    rows.labels[:] = 0
    board = rows.rank({"high": np.full(100, 0.4), "low": np.full(100, 0.1)}, rank_by=rank_by)
    assert ranks(board) == [("low", 1), ("high", 2)]
    score = board.entries[0].score
    assert (score.log_loss, score.error, score.auc) == (pytest.approx(-np.log(0.9)), 0, None)
    assert "AUC is empty" in leaderboard_text(board)


@pytest.mark.parametrize(("cutoff", "yes"), [(0.5, False), ("prevalence", False), (0.299, True)])
def test_the_cutoff_decides_what_the_baseline_says(make_class, cutoff, yes):
    rows = make_class()
    copies = {"above": np.full(1000, 0.3 + 2e-14), "below": np.full(1000, 0.3 - 2e-14)}
    board = rows.rank(copies, cutoff=cutoff)
    assert board.baseline.score.error == pytest.approx(abs(yes - rows.labels.mean()))
    assert f"says {'yes' if yes else 'no'} to everyone" in " ".join(leaderboard_text(board).split())
    for copy in board.entries:
        assert copy.score.error == board.baseline.score.error
        assert not copy.beats_baseline("log_loss") and not copy.beats_baseline("error")


def test_the_order_of_runs_changes_nothing_and_other_entries_change_no_score(make_class):
    rows = make_class(private=True)
    entries = {f"t{k}": rows.entry(0.5) for k in range(12)}
    board = rows.rank(entries, final=True)
    assert rows.rank(dict(reversed(entries.items())), final=True) == board
    alone, among = rows.rank({"t3": entries["t3"]}, final=True).entries[0], by_team(board)["t3"]
    assert (alone.score, alone.gains, alone.curves) == (among.score, among.gains, among.curves)


def test_nothing_public_depends_on_a_private_label(make_class):
    rows = make_class(private=True)
    entries = {f"t{k}": rows.entry(k / 4) for k in range(5)}
    public, final = rows.rank(entries), rows.rank(entries, final=True)
    rows.labels[rows.private] ^= 1
    assert rows.rank(entries) == public and (public.scored, public.rows) == ("public", 500)
    assert public.blend is None and rows.rank(entries, final=True) != final


def test_the_final_ranking_shows_the_fall_of_an_entry_fitted_to_the_public_rows(make_class):
    rows = make_class(private=True)
    overfitted = np.where(rows.private, rows.entry(3), 0.01 + 0.98 * rows.labels)
    board = rows.rank({"over": overfitted, "a": rows.entry(0), "b": rows.entry(1)}, final=True)
    moves = [(one.team, one.public_rank, one.move) for one in board.entries]
    assert moves == [("a", 2, 1), ("b", 3, 1), ("over", 1, -2)]
    assert by_team(board)["over"].blend_weight == 1, "the blend is chosen on public rows alone"
    assert board.blend.score == by_team(board)["over"].score
    text, page = leaderboard_text(board), leaderboard_pages(board)["index.html"].decode()
    markdown = leaderboard_files(board)["leaderboard.md"].decode()
    assert all("averaging did not improve on over" in shown for shown in (text, markdown, page))
    assert not any("(class blend)" in shown for shown in (text, markdown, board._repr_html_()))
    assert "Class blend" not in page


def test_the_blend_is_the_weighted_average_and_beats_its_noisy_members(make_class):
    rows = make_class(4000, private=True)
    entries = {f"t{k}": rows.entry(1.0) for k in range(5)}
    entries["wrong"] = 1 - entries["t0"]
    board = rows.rank(entries, final=True)
    weights = {entry.team: entry.blend_weight for entry in board.entries}
    assert sum(weights.values()) == pytest.approx(1) and weights["wrong"] < 0.1
    blended = sum(weights[team] * p for team, p in entries.items())[rows.private]
    assert board.blend.score.log_loss == pytest.approx(log_loss(rows.labels[rows.private], blended))
    assert board.lines()[0] is board.blend and board.entries[0].rank == 1
    assert "(class blend)" in leaderboard_text(board)


def test_rounded_scores_alone_decide_a_rounded_leaderboard(make_class):
    rows = make_class()
    rows.labels[:] = 1
    wobble = 1e-4 * rows.random.normal(size=(3, 1000))
    losses = {"a": 0.5004 + wobble[0], "b": 0.4996 + wobble[1], "c": 0.5006 + wobble[2]}
    board = rows.rank({team: np.exp(-loss) for team, loss in losses.items()}, decimals=3)
    assert ranks(board) == [("a", 1), ("b", 1), ("c", 3)]
    for entry in board.entries:
        assert (entry.rank_low, entry.rank_high, entry.confusion) == (1, 3, None)
        gain = entry.gains["log_loss"]
        for number in (entry.score.log_loss, entry.score.brier, gain.value, gain.low, gain.high):
            assert number == round(number, 3)


def test_aliases_replace_names_in_messages_and_in_the_order_of_ties(make_class):
    rows = make_class()
    p = rows.entry(1)
    failed = Run("cy", Status.FAILED, "cy.py, line 3: fancy.fit is missing")
    board = rows.rank({"ada": p, "bo": p, "cy": failed})
    board = board.renamed({"ada": "Wren", "bo": "Otter", "cy": "Lynx"})
    assert ranks(board) == [("Otter", 1), ("Wren", 1), ("Lynx", None)]
    assert board.winners["error"] == ("Otter", "Wren")
    assert board.failed[0].message == "Lynx.py, line 3: fancy.fit is missing"


def test_a_test_table_with_no_public_row_is_refused(make_class):
    rows = make_class(10)
    rows.private[:] = True
    with pytest.raises(InputError, match="no labelled test row is public"):
        rows.rank({"a": rows.entry(1)})
    assert rows.rank({"a": rows.entry(1)}, final=True).entries[0].move is None


@given(
    size=st.sampled_from([2, 3, 5, 200]),
    digits=st.lists(st.integers(0, 3), max_size=5),
    rank_by=st.sampled_from(list(SCORE_WORDS)),
    final=st.booleans(),
    seed=st.integers(0, 99),
)
def test_any_class_gives_a_leaderboard_that_can_be_shown_and_stored(
    make_class, size, digits, rank_by, final, seed
):
    rows = make_class(size, seed, private=True)
    entries = {f"t{k}": rows.entry(k).round(kept) for k, kept in enumerate(digits)}
    entries["x"] = Run("x", Status.FAILED, "bad \udcff", params={"C": float("nan"), "k": (1, 2)})
    board = rows.rank(entries, rank_by=rank_by, final=final)
    assert all(1 <= e.rank_low <= e.rank <= e.rank_high <= len(digits) for e in board.ranked)
    orders = [line.score.order(rank_by) for line in board.lines()]
    assert orders == sorted(orders)
    adapter = TypeAdapter(Leaderboard)
    stored = adapter.validate_json(adapter.dump_json(board))
    assert stored == board and leaderboard_files(stored) == leaderboard_files(board)
    assert "x (failed): bad ?" in leaderboard_text(board)


def test_showing_a_stored_leaderboard_imports_no_numpy():
    script = "import sys, harness.reports.terminal, harness.reports.files; print(*sys.modules)"
    assert b"numpy" not in subprocess.check_output([sys.executable, "-c", script]).split()
