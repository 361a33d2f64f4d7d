"""The leaderboard's page, and one more page that shows any team's report."""

from collections.abc import Sequence
from urllib.parse import quote

from harness.metrics import SCORE_WORDS
from harness.reports import wording
from harness.reports.pages.frame import assets, environment, render
from harness.reports.pages.gauges import Scale, gain_scale
from harness.reports.pages.numbers import compact
from harness.scoring.leaderboard import HEADLINE_SCORES, Leaderboard, Standing


def compile_templates() -> None:
    """Compiling is most of what the pages cost, and can be done before there is a leaderboard."""
    for name in ("frame", "parts", "rules", "ranking", "leaderboard", "team"):
        environment().get_template(f"{name}.html")


def leaderboard_pages(
    board: Leaderboard,
    *,
    links: Sequence[tuple[str, str]] = (),
    note: str = "",
    scripts: Sequence[str] = (),
) -> dict[str, bytes]:
    """Content by relative path. A rounded leaderboard has no team reports.

    `links` are labels and URLs for the top bar, and `scripts` are URLs to load as well.
    """
    board, has_reports = board.shown(), board.decimals is None
    gains = {
        name: gain_scale([entry.gains[name] for entry in board.ranked]) for name in HEADLINE_SCORES
    }
    digits = wording.decimals(board)
    shared = {"board": board, "wording": wording, "digits": digits, "scripts": scripts}
    summary = {"digits": digits, "words": SCORE_WORDS, "baseline": compact(board.baseline)}
    pages = {
        "index.html": render(
            "leaderboard.html",
            **shared,
            title=f"Leaderboard: {board.title}",
            links=links,
            note=note,
            report_url=report_url if has_reports else None,
            headline=HEADLINE_SCORES,
            ranks=Scale(1, len(board.ranked)),
            gains=gains,
            data={
                **summary,
                "scales": compact(gains),
                "blend": compact(board.blend),
                "teams": [_charted(entry, has_reports) for entry in board.ranked],
            },
        )
    }
    if not has_reports:
        return pages | assets("leaderboard.js")
    # One page for all teams: no file is named after a team, and any two can be compared.
    pages["team.html"] = render(
        "team.html",
        **shared,
        title=f"Team reports: {board.title}",
        links=[("← Leaderboard", "index.html"), *links],
        data={
            **summary,
            "title": board.title,
            "cutoff": board.cutoff,
            "rank_by": board.rank_by,
            "teams": [_reported(entry) for entry in board.entries],
        },
    )
    return pages | assets("leaderboard.js", "team.js", "curves.js")


def report_url(team: str) -> str:
    return f"team.html#team={_key(team)}"


def _key(team: str) -> str:
    return quote(team, safe="", errors="backslashreplace")


def _charted(entry: Standing, has_report: bool) -> dict[str, object]:
    return {
        "team": entry.team,
        "url": report_url(entry.team) if has_report else None,
        "rank": entry.rank,
        "public_rank": entry.public_rank,
        "score": compact(entry.score),
        "gains": compact(entry.gains),
    }


def _reported(entry: Standing) -> dict[str, object]:
    # Named one by one, so that a field added to Standing is not published by accident.
    plain = ("team", "status", "message", "rank", "rank_low", "rank_high", "public_rank")
    return {
        **{name: getattr(entry, name) for name in (*plain, "cut_short", "refit")},
        "key": _key(entry.team),
        "score": compact(entry.score, 9),
        "gains": compact(entry.gains, 9),
        "confusion": entry.confusion and vars(entry.confusion),
        "curves": entry.curves and vars(entry.curves),
        "params": [[name, repr(value)] for name, value in entry.params.items()],
    }
