"""Sends an entry to a live competition, and follows it to its score."""

import sys
from pathlib import Path
from typing import Any

from harness.errors import EntryError, InputError, MachineError
from harness.metrics import SCORE_WORDS
from harness.phrases import counted
from harness.reports.text import printable
from harness.server.client import Client, pack

SHOWN_LOG_LINES = 30


def submit(path: Path, server: str, token: str, *, wait: bool) -> None:
    client = Client(server, token)
    name, content = pack(path)
    if client.in_the_clear:
        print("This address has no https, so the token travels unencrypted.", file=sys.stderr)
    # Asked first, since a server that refuses a large body early may cut the connection.
    team = client.team()
    if team["barred"]:
        raise InputError(printable(team["barred"]))
    if len(content) > team["upload_bytes"]:
        raise InputError(
            f"{name} is {len(content) / 2**20:.3g} MB, over the limit of "
            f"{team['upload_bytes'] / 2**20:.3g} MB. Leave out data and saved models."
        )
    team = client.upload(name, content)
    number = team["upload"]["number"]
    _say(f"Upload {number} of team {team['team']} is received, and kept even if you stop waiting.")
    if wait:
        _report(client, _await_result(client, team))


def _await_result(client: Client, team: dict[str, Any]) -> dict[str, Any]:
    told = 1
    while (upload := team["upload"])["state"] in ("queued", "running"):
        if upload["state"] == "queued" and upload["place"] is None and team["barred"]:
            raise InputError(printable(team["barred"]))
        if upload["place"] not in (None, told):
            _say(f"Its place in the queue is {(told := upload['place'])}.")
        team = client.wait(upload["number"], 10)
    return team


def _report(client: Client, team: dict[str, Any]) -> None:
    upload, decimals = team["upload"], team["decimals"]
    if upload["state"] == "held":
        raise MachineError(printable(upload["message"]))
    if upload["score"]:
        _say(f"Public score: {_scores(upload['score'], decimals)}")
        _say(f"Baseline:     {_scores(team['baseline'], decimals)}")
    if upload["status"] == "ok" and upload["message"]:
        _say(upload["message"])
    if not upload["published"]:
        team = client.wait(upload["number"], 30)
    if team["counts"]:
        why = "your pick" if team["picked"] else "your best"
        rank = f" Your public rank is {team['rank']} of {team['ranked']}." if team["rank"] else ""
        _say(f"Upload {team['counts']} counts, as {why}.{rank}")
    _say(
        f"Left today: {counted(team['quota_left'], 'scored entry', 'scored entries')} and "
        f"{counted(team['attempts_left'], 'attempt')}."
    )
    if upload["status"] != "ok":
        _, *details = client.log(upload["number"]).splitlines()
        # The log's first line is the reason, and its traceback ends by saying it once more.
        ending = max(0, [*details, ""].index("") - 1)
        if details and details[ending] and details[ending].rstrip(".") in upload["message"]:
            del details[ending]
        if details[SHOWN_LOG_LINES:]:
            details[SHOWN_LOG_LINES:] = [f"The rest is on your team's page: {client.server}team"]
        reason = (
            f"Upload {upload['number']} was not scored ({upload['status']}): {upload['message']}"
        )
        raise EntryError("\n".join(printable(line)[:1000] for line in (reason, *details)))


def _scores(score: dict[str, float | None], decimals: int) -> str:
    return ", ".join(
        f"{word} {score[name]:.{decimals}f}"
        for name, word in SCORE_WORDS.items()
        if score[name] is not None
    )


def _say(text: str) -> None:
    print(printable(text), flush=True)
