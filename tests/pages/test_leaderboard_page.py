import json
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from projects import LOGISTIC, model

from harness.reports.pages.frame import CONTENT_SECURITY_POLICY

MARKUP = "<img src=x><b>bold"
ODD = "Zoë #1 & co+%41=\"'?"
REASON = "</script><b>bad</b>"
SOURCE_ONLY, LOG_ONLY = "only-in-the-source", "only-in-the-log"


@pytest.fixture(scope="module")
def played(marked_up):
    marked_up.submit("ada", f"{LOGISTIC}\n# {SOURCE_ONLY}\nprint({LOG_ONLY[::-1]!r}[::-1])")
    search = "def search_space(t):\n    return {'alpha': t.suggest_float('alpha', 1, 10)}"
    marked_up.submit(ODD, LOGISTIC.replace('"a", "b"', '"a"').replace("=1.0", "=1e9") + search)
    marked_up.submit(MARKUP, LOGISTIC.replace('"a", "b"', '"b"'))
    marked_up.submit("hard", model(predict="return (X['a'] > 0).astype(float).to_numpy()"))
    marked_up.submit("broken", model(fit=f"raise ValueError({REASON!r})"))
    marked_up.harness("run", "--trials", 2)
    marked_up.harness("run", "--trials", 2, "--final")
    return marked_up


@pytest.fixture
def index(played):
    return played.folder / "leaderboard/index.html"


def names(tab):
    return tab.texts(".ranking tbody tr:visible th .name")


def test_the_table_is_complete_without_javascript(played, index, visit):
    tab = visit(index, java_script_enabled=False)
    board, rows = played.leaderboard(), tab.rows(".ranking")
    scored = [entry for entry in board["entries"] if entry["status"] == "ok"]

    assert names(tab) == [entry["team"] for entry in scored]
    assert {MARKUP, ODD} < set(names(tab))
    for entry, row in zip(scored, [row for row in rows if row[1] != "Baseline"], strict=True):
        assert row[0] == str(entry["rank"])
        assert row[2] == f"{entry['log_loss']:.4f}"
        assert re.findall(r"\d+", row[3])[-1] == str(entry["rank_high"])
        gain = board["baseline"]["log_loss"] - entry["log_loss"]
        assert row[4].replace("\N{MINUS SIGN}", "-") == f"{gain:+.4f}"
    ahead = sum(entry["beats_baseline"]["log_loss"] for entry in scored)
    assert [row[1] for row in rows].index("Baseline") == ahead < len(scored)

    assert tab.texts("h1") == [board["title"]]
    best_error = min(scored, key=lambda entry: entry["error"])["team"]
    assert tab.texts(".winner .value") == ["ada", best_error]
    assert tab.rows(".reasons") == [["broken", "failed", played.results()["broken"]["message"]]]
    assert REASON in tab.rows(".reasons")[0][2]
    assert "cutoff of 0.5" in tab.texts("footer")[0]
    assert re.fullmatch("[0-9a-f]{8,}", tab.texts("footer code")[0])
    assert tab.page.locator("button:visible, input:visible, figure:visible").count() == 0


def test_the_table_sorts_and_searches_by_keyboard_and_charts_show_names_as_text(
    played, index, visit
):
    tab = visit(index)
    page, results, ranked = tab.page, played.results(), names(tab)

    page.get_by_role("button", name="AUC").press("Enter")
    assert names(tab) == sorted(ranked, key=lambda team: -results[team]["auc"])
    page.keyboard.press("Space")
    assert names(tab) == sorted(ranked, key=lambda team: results[team]["auc"])
    assert tab.texts(".ranking [aria-sort=ascending]") == ["AUC"]
    page.get_by_role("button", name="Team", exact=True).press("Enter")
    assert names(tab) == [MARKUP, "ada", "hard", ODD]
    page.get_by_role("button", name="Rank", exact=True).press("Enter")
    assert names(tab) == ranked

    page.get_by_label("Find a team").fill("ZOE")
    assert (names(tab), tab.rows(".reasons"), tab.texts("output")) == ([ODD], [], ["1 of 5"])
    page.get_by_label("Find a team").fill("")
    assert names(tab) == ranked

    charts = tab.charts()
    assert list(charts) == ["gain-log_loss", "gain-error", "scores"]
    assert {MARKUP, ODD} < set(charts["gain-error"]["texts"])
    assert charts["scores"]["traces"][-1]["x"] == [pytest.approx(results["ada"]["log_loss"], 1e-5)]
    tab.assert_fits_a_phone()


class StrictHandler(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        super().end_headers()


@pytest.fixture
def static_host(played):
    handler = partial(StrictHandler, directory=played.folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_charts_zoom_follow_the_theme_and_save_under_a_strict_policy(static_host, visit):
    tab = visit(f"{static_host}/leaderboard/index.html", color_scheme="dark")
    tab.settle()
    figure = tab.page.locator("[data-chart=scores]")
    plot = figure.locator(".plot")

    def view():
        tab.settle()
        return plot.evaluate("plot => plot.layout.xaxis.range")

    def colours():
        tab.settle()
        paper = plot.locator(".main-svg").first.evaluate("svg => svg.style.backgroundColor")
        return paper, figure.evaluate("card => getComputedStyle(card).backgroundColor")

    low, high = view()
    plot.press("+")
    assert low < view()[0] < view()[1] < high
    zoomed = view()
    plot.press("ArrowRight")
    assert view()[0] > zoomed[0]
    figure.get_by_role("button", name="Reset").click()
    assert view() == [low, high]
    box = plot.bounding_box()
    tab.page.mouse.move(box["x"] + 300, box["y"] + 80)
    tab.page.mouse.down()
    tab.page.mouse.move(box["x"] + 500, box["y"] + 200, steps=2)
    tab.page.mouse.up()
    assert low < view()[0] < view()[1] < high
    plot.press("0")
    assert view() == [low, high]
    assert high < 2 and "1 far outside" in figure.inner_text()
    figure.get_by_role("button", name="Show all").click()
    assert view()[1] > 2

    assert colours() == ("rgb(23, 32, 43)",) * 2
    tab.page.get_by_role("button", name="Light").click()
    assert colours() == ("rgb(255, 255, 255)",) * 2

    with tab.page.expect_download() as saving:
        figure.get_by_role("button", name="Save PNG").click()
    picture = saving.value.path().read_bytes()
    assert saving.value.suggested_filename.endswith("error-against-log-loss.png")
    assert picture.startswith(b"\x89PNG") and int.from_bytes(picture[16:20]) == 1800


def test_the_final_page_adds_moves_and_the_blend(played, visit):
    tab = visit(played.folder / "leaderboard-final/index.html")
    public, private = played.results(), played.results("leaderboard-final")
    moves = tab.page.locator(".ranking tbody tr:has(.name) > :nth-child(4)")

    assert moves.evaluate_all("cells => cells.map(cell => Number(cell.dataset.value))") == [
        public[team]["rank"] - private[team]["rank"] for team in names(tab)
    ]
    assert "Class blend" in [row[1] for row in tab.rows(".ranking")]
    weights = [float(weight.rstrip("%")) for _, weight in tab.rows(".shares")]
    assert sum(weights) == pytest.approx(100, abs=0.5)
    assert tab.charts()["moves"]["traces"][1]["y"] == [private[team]["rank"] for team in names(tab)]
    frame, zeros = tab.page.locator(".scroll:has(.ranking)"), tab.page.locator(".ranking .zero")
    for width in (1100, 1160, 1200, 1250, 1440, 1920):
        tab.page.set_viewport_size({"width": width, "height": 800})
        assert frame.evaluate("e => e.scrollWidth == e.clientWidth"), width
        assert len({round(zero.bounding_box()["x"]) for zero in zeros.all()}) == 1


def test_a_name_opens_its_report_which_can_stand_beside_another(played, index, visit):
    tab = visit(index)
    page, results = tab.page, played.results()
    page.locator(".ranking").get_by_role("link", name=ODD).click()
    page.locator("#report").wait_for()

    assert tab.texts("h1") == [ODD]
    assert tab.rows("#params") == [["alpha", repr(results[ODD]["params"]["alpha"])]]
    counts = [int(count) for count in tab.texts("#confusion-own b")]
    assert sum(counts) == played.leaderboard()["rows"]
    assert (counts[1] + counts[2]) / sum(counts) == pytest.approx(results[ODD]["error"])

    page.get_by_label("Side by side with").select_option(f"{MARKUP} ({results[MARKUP]['rank']})")
    page.locator("#confusion-other").wait_for()
    losses = [results[team]["log_loss"] for team in (ODD, MARKUP)]
    assert tab.rows("#scores")[0][:3] == ["Log-loss", *(f"{loss:.4f}" for loss in losses)]
    assert MARKUP in tab.texts("#scores thead th")
    charts = tab.charts()
    assert list(charts) == ["roc", "calibration", "cutoff"]
    assert ODD in charts["roc"]["texts"] and len(charts["roc"]["traces"]) == 3
    errors = dict(zip(*(charts["cutoff"]["traces"][0][axis] for axis in "xy"), strict=True))
    assert errors[0.5] == pytest.approx(results[ODD]["error"])
    tab.assert_fits_a_phone()

    for team, words in [("broken", REASON), ("nobody", 'named "nobody"')]:
        page.evaluate("team => (location.hash = `team=${team}`)", team)
        page.locator("#message").get_by_text(words).wait_for()
        assert page.locator("#report").is_hidden()


def test_no_page_holds_rows_source_or_logs(played):
    assert LOG_ONLY in (played.folder / "logs/ada.log").read_text()
    pages = sorted(played.folder.glob("leaderboard*/*.html"))
    assert len(pages) == 4
    for path in pages:
        text = path.read_text(encoding="utf-8")
        assert SOURCE_ONLY not in text and LOG_ONLY not in text
        assert not re.search(r"\br\d{9}\b", text)
        data = json.loads(re.search(r'id="data">(.*?)</script>', text)[1])
        assert max(list_lengths(data)) < played.leaderboard()["rows"] / 10


def list_lengths(value):
    if isinstance(value, list):
        yield len(value)
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from list_lengths(item)
