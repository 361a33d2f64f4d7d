"""leaderboard.json, .csv and .md. They hold no time, so equal inputs give equal bytes."""

import json
from typing import Any

from harness.metrics import SCORE_WORDS, ScoreName
from harness.reports import wording
from harness.reports.text import markdown_text, spreadsheet_file, spreadsheet_text
from harness.scoring.leaderboard import HEADLINE_SCORES, Baseline, Gain, Leaderboard, Standing

FORMAT = 1


def leaderboard_files(leaderboard: Leaderboard) -> dict[str, bytes]:
    return {
        "leaderboard.json": leaderboard_json(leaderboard),
        "leaderboard.csv": _csv(leaderboard),
        "leaderboard.md": _markdown(leaderboard.shown()).encode(),
    }


def leaderboard_json(board: Leaderboard) -> bytes:
    baseline = board.baseline
    document: dict[str, Any] = {
        "format": FORMAT,
        "title": board.title,
        "scored": board.scored,
        "rows": board.rows,
        "rank_by": board.rank_by,
        "cutoff": board.cutoff,
        "seed": board.seed,
        "isolation": board.isolation,
        "fingerprint": board.fingerprint,
        "baseline": {
            "probability": baseline.probability,
            "says_yes": baseline.says_yes,
            **vars(baseline.score),
        },
        "winners": board.winners,
        "entries": [_entry(entry, final=board.scored == "private") for entry in board.entries],
    }
    if board.blend:
        document["blend"] = {
            **vars(board.blend.score),
            "gain": _gains(board.blend.gains),
            "weights": {one.team: one.blend_weight for one in board.ranked if one.blend_weight},
        }
    text = json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False)
    # A file name that is not valid text becomes an escape that JSON reads back as it was.
    return f"{text}\n".encode(errors="backslashreplace")


def _entry(entry: Standing, *, final: bool) -> dict[str, Any]:
    return {
        "team": entry.team,
        "status": entry.status.value,
        "rank": entry.rank,
        "rank_low": entry.rank_low,
        "rank_high": entry.rank_high,
        **(vars(entry.score) if entry.score else dict.fromkeys(SCORE_WORDS)),
        "beats_baseline": {name: entry.beats_baseline(name) for name in HEADLINE_SCORES},
        "gain": _gains(entry.gains) or None,
        "confusion": entry.confusion and vars(entry.confusion),
        **{name: getattr(entry, name) for name in ("public_rank", "move", "blend_weight") if final},
        "refit": entry.refit,
        "cut_short": entry.cut_short,
        "params": entry.params,
        "message": entry.message,
    }


def _gains(gains: dict[ScoreName, Gain]) -> dict[str, dict[str, Any]]:
    return {
        name: {"value": gain.value, "low": gain.low, "high": gain.high, "clear": gain.clear}
        for name, gain in gains.items()
    }


def _csv(board: Leaderboard) -> bytes:
    columns = board.columns()
    rules = {
        "scored": board.scored,
        "rank_by": board.rank_by,
        "cutoff": board.cutoff,
        "baseline_says_yes": board.baseline.says_yes,
        "isolation": board.isolation,
    }
    rows = zip(*columns.values(), strict=True)
    cells = (map(_csv_cell, (*row, *rules.values())) for row in rows)
    return spreadsheet_file([[*columns, *rules], *cells])


def _csv_cell(value: object) -> object:
    if isinstance(value, dict):
        value = json.dumps(value, ensure_ascii=False)
    return spreadsheet_text(value) if isinstance(value, str) else value


def _markdown(board: Leaderboard) -> str:
    failures = [f"{one.team} ({one.status}): {one.message}" for one in board.failed]
    blocks = [
        f"# {markdown_text(board.title)}",
        " ".join(map(markdown_text, wording.rules(board))),
        _markdown_table(board),
        _bullets("Result", wording.verdicts(board)),
        _bullets("How to read the table", wording.legend(board)),
        _bullets("Notes", wording.notes(board)),
        _bullets("Not scored", failures),
        f"Seed {board.seed}; entries {board.isolation}; data fingerprint `{board.fingerprint}`.",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _markdown_table(board: Leaderboard) -> str:
    rows = []
    for line in board.lines():
        row = wording.rank_cells(board, line) | {"Team": wording.line_name(line)}
        for name, word in SCORE_WORDS.items():
            row[word[0].upper() + word[1:]] = wording.score_text(board, line.score, name)
            if name in HEADLINE_SCORES:
                gain = None if isinstance(line, Baseline) else line.gains[name]
                row[f"Gain in {word} (95% interval)"] = _gain_cell(board, gain) if gain else ""
        rows.append(row)
    lines = [
        list(rows[0]),
        [":--" if header == "Team" else "--:" for header in rows[0]],
        *(map(markdown_text, row.values()) for row in rows),
    ]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _gain_cell(board: Leaderboard, gain: Gain) -> str:
    value, mark = wording.gain_text(board, gain.value), wording.gain_mark(gain)
    return f"{value}{mark} ({wording.interval_text(board, gain)})"


def _bullets(title: str, sentences: list[str]) -> str:
    items = "\n".join(f"- {markdown_text(sentence)}" for sentence in sentences)
    return items and f"## {title}\n\n{items}"
