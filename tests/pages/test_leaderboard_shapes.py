"""Classes of every size and kind, scored in this process from synthetic predictions."""

import io
import pickle
import subprocess
import sys
from html.parser import HTMLParser
from urllib.parse import parse_qs

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.image import imread

from harness.records import Answers, Run, Status
from harness.reports.pages.gauges import gain_scale
from harness.reports.pages.leaderboard import leaderboard_pages
from harness.scoring.leaderboard import Gain
from harness.scoring.rank import rank_entries
from harness.store.publish import publish


def scored(teams, *, rows=200, share=0.3, failed=(), **rules):
    random = np.random.default_rng(0)
    labels = (random.random(rows) < share).astype(np.int64)
    runs = [
        Run(team, Status.OK, predictions={"test": 0.2 * labels + random.uniform(0.05, 0.7, rows)})
        for team in teams
    ]
    runs += [Run(team, Status.FAILED, team) for team in failed]
    answers = Answers(labels, np.ones(rows, bool), np.zeros(rows, bool))
    defaults = {"rank_by": "log_loss", "cutoff": 0.5, "isolation": "confined", "final": False}
    return rank_entries(
        runs,
        answers,
        title="Synthetic",
        train_share=0.3,
        seed=0,
        fingerprint="0",
        **defaults | rules,
    )


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(page.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, [name for name, _ in attributes]))
        self.links += [value for name, value in attributes if name == "href" and "team=" in value]

    def handle_data(self, text):
        self.texts.append(text)


PIECES = ["<", ">", "</script>", "<!--", "&amp;", '"', "'", "{{ 1 }}", "%2F", "../", "#", "+", " "]
NAMES = st.lists(st.sampled_from(PIECES) | st.characters(categories="LNPS"), min_size=1, max_size=8)


@given(NAMES.map("".join))
def test_any_name_stays_text_and_links_to_its_own_report(name):
    pages = leaderboard_pages(scored([name], failed=[f"x{name}"]))
    plain = leaderboard_pages(scored(["ada"], failed=["xada"]))

    assert pages.keys() == plain.keys()
    for page in ("index.html", "team.html"):
        assert Parsed(pages[page]).tags == Parsed(plain[page]).tags
    index = Parsed(pages["index.html"])
    assert name in index.texts and f"x{name}" in index.texts
    assert {parse_qs(link.split("#")[1])["team"][0] for link in index.links} == {name}


@given(st.lists(st.tuples(st.floats(-40, 1), st.floats(0, 2)), min_size=1))
def test_the_gain_scale_holds_zero_and_at_least_half_of_the_class(pairs):
    gains = [Gain(value, value - half, value + half, False, False) for value, half in pairs]
    scale = gain_scale(gains)

    assert scale.low <= 0 <= scale.high
    assert 2 * sum(scale.low <= gain.low and gain.high <= scale.high for gain in gains) >= len(
        gains
    )


def test_a_small_loss_stays_on_the_scale_when_most_entries_equal_the_baseline():
    same, worse = Gain(0, 0, 0, False, False), Gain(-0.004, -0.006, -0.002, False, False)
    scale = gain_scale([same, same, same, worse])
    assert (scale.low, scale.high) == (-0.006, 0)
    rounded = Gain(0, -0.001, 0.001, False, False)
    assert gain_scale([rounded, rounded, worse]).low == -0.006


def test_a_fresh_light_process_writes_the_same_bytes():
    board = scored(["ada", "grace"], failed=["broken"])
    program = (
        "import pickle, sys; from harness.reports.pages.leaderboard import leaderboard_pages\n"
        "pages = leaderboard_pages(pickle.load(sys.stdin.buffer))\n"
        "pickle.dump((pages, list(sys.modules)), sys.stdout.buffer)"
    )
    output = subprocess.check_output([sys.executable, "-c", program], input=pickle.dumps(board))
    pages, modules = pickle.loads(output)

    assert pages == leaderboard_pages(board)
    assert not {"plotly", "numpy", "pandas"} & set(modules)


@pytest.mark.parametrize(
    ("board", "words"),
    [
        ({"teams": []}, "No entry has been scored yet"),
        ({"teams": [], "failed": ["broken"]}, "Not scored"),
        ({"teams": ["ada"], "rank_by": "auc"}, "Higher is better"),
        ({"teams": ["ada"], "cutoff": 0.1}, "says yes to everyone"),
        ({"teams": ["ada"], "isolation": "trusted"}, "without a sandbox"),
        ({"teams": ["caf\udce9"]}, "caf?"),
    ],
)
def test_the_page_says_what_is_special(board, words):
    texts = Parsed(leaderboard_pages(scored(**board))["index.html"]).texts
    assert words in " ".join("".join(texts).split())


def test_a_rounded_leaderboard_has_no_reports_and_no_more_digits():
    board = scored(["ada", "grace"], decimals=2)
    pages = leaderboard_pages(board, links=[("Your team", "team")], note="Closes on Friday.")
    index = Parsed(pages["index.html"])

    assert "team.html" not in pages and index.links == []
    assert {f"{board.ranked[0].score.log_loss:.2f}", "Your team", "Closes on Friday."} < set(
        index.texts
    )


def test_a_report_on_few_rows_of_one_class_says_why_it_has_no_curves(tmp_path, visit):
    publish(tmp_path / "board", leaderboard_pages(scored(["ada", "grace"], rows=8, share=0)))
    tab = visit(tmp_path / "board/team.html", "#team=ada&with=grace")

    assert tab.charts() == {}
    assert tab.texts("#no-curves")[0].startswith("No curves for ada or grace")
    assert tab.rows("#scores")[2] == ["AUC", *["\N{EN DASH}"] * 4]
    assert "NaN" not in tab.page.locator("main").inner_text()


def test_a_table_that_fits_shows_no_trace_of_the_shade_for_scrolling(tmp_path, visit):
    publish(tmp_path / "board", leaderboard_pages(scored(["ada", "grace"])))
    page = visit(tmp_path / "board/team.html").page
    table = page.locator(".scroll:has(#scores)")
    page.locator("#scores").evaluate("table => (table.style.visibility = 'hidden')")
    for width in (400.25, 400.5, 400.75):
        table.evaluate("(table, width) => (table.style.width = `${width}px`)", width)
        pixels = imread(io.BytesIO(table.screenshot()))
        assert (pixels == pixels[0, 0]).all(), width


def test_five_hundred_teams_are_all_listed_drawn_and_found_in_two_pages(tmp_path, visit):
    pages = leaderboard_pages(scored([f"team {number}" for number in range(500)]))
    assert [name for name in pages if not name.startswith("assets/")] == ["index.html", "team.html"]
    publish(tmp_path / "board", pages)
    tab = visit(tmp_path / "board/index.html")

    assert tab.charts()["gain-log_loss"]["marks"] == 500
    tab.page.locator(".ranking th button").nth(1).click()
    tab.page.locator("input").fill("team 49")
    assert tab.texts(".ranking tr:not([hidden]) .name") == [
        f"team {number}" for number in (49, *range(490, 500))
    ]
