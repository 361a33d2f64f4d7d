import io
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.competition.config import read_competition
from harness.competition.live_rules import LiveRules, parse_moment
from harness.errors import InputError
from harness.server.allowance import allowance_of
from harness.server.intake import Intake, Parcel
from harness.server.refusal import Refused
from harness.server.teams import add_teams, set_deadline, team_by_name

NEW_YORK = "America/New_York"


@pytest.mark.parametrize(
    "typed",
    [
        "2030-07-01T23:59:00-04:00",
        '"2030-07-01 23:59-04:00"',
        f'"2030-07-01 23:59 {NEW_YORK}"',
        '"2030-07-02 03:59 UTC"',
        "2030-07-02 03:59:00Z",
    ],
)
def test_each_spelling_of_a_deadline_gives_the_same_moment(project, typed):
    project.add_rules(f"[live]\ndeadline = {typed}")

    deadline = read_competition(project.folder).rules.live.deadline

    assert deadline == datetime(2030, 7, 2, 3, 59, tzinfo=UTC)


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ("deadline = 2030-03-01", f'no time of day. Write it as "2030-03-01 23:59 {NEW_YORK}"'),
        ('deadline = "2030-03-01 UTC"', "no time of day"),
        ("deadline = 2030-03-01T17:00:00", 'no time zone. Write it as "2030-03-01 17:00 America'),
        ('opens = "2030-03-01 17:00"', "no time zone"),
        ('deadline = "next Friday"', "is not a date and time"),
        ("deadline = 20300301", "no time of day"),
        ('deadline = "2030-07-01 17:00 EST"', "Area/City"),
        ('deadline = "2030-07-01 17:00 America/NewYork"', f'Did you mean "{NEW_YORK}"'),
        (f'deadline = "2030-11-03 01:30 {NEW_YORK}"', "clocks change"),
        (f'deadline = "2030-03-10 02:30 {NEW_YORK}"', "clocks change"),
        ("opens = 2030-03-02T00:00:00Z\ndeadline = 2030-03-01T00:00:00Z", "not after opens"),
        ("daily_quota = 5\ndaily_attempts = 2", "below daily_quota"),
    ],
)
def test_an_unclear_rule_is_refused_with_the_spelling_to_use(project, setting, reason):
    project.add_rules(f"[live]\n{setting}")

    with pytest.raises(InputError) as refusal:
        read_competition(project.folder)

    assert reason in str(refusal.value)


@given(
    st.text() | st.from_regex(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d ?(Z|UTC|\+\d\d:\d\d)?", fullmatch=True)
)
def test_any_text_is_a_moment_with_a_zone_or_a_plain_refusal(text):
    try:
        assert parse_moment(text).tzinfo
    except ValueError as refusal:
        assert "Write it as" in str(refusal)


def uploader(database, **settings):
    add_teams(database, ["ada"])
    intake = Intake(database, LiveRules(**settings))

    def upload(when, seconds=0):
        arrived = (parse_moment(f"{when} {NEW_YORK}") + timedelta(seconds=seconds)).timestamp()
        parcel = Parcel("model.py", io.BytesIO(b"pass"), arrived, nonce="")
        return intake.accept(team_by_name(database, "ada"), parcel)

    return upload


def test_the_moment_of_arrival_decides_and_an_extension_moves_it(database):
    upload = uploader(
        database, opens=f"2020-03-01 09:00 {NEW_YORK}", deadline=f"2020-03-05 17:00 {NEW_YORK}"
    )

    with pytest.raises(Refused, match="opens at 2020-03-01 09:00 EST"):
        upload("2020-03-01 09:00", -0.001)
    assert upload("2020-03-01 09:00").number == 1
    assert upload("2020-03-05 17:00").number == 2
    with pytest.raises(Refused, match="deadline passed at 2020-03-05 17:00 EST"):
        upload("2020-03-05 17:00", 0.001)

    later = parse_moment(f"2020-03-06 12:00 {NEW_YORK}").timestamp()
    set_deadline(database, team_by_name(database, "ada"), later)
    assert upload("2020-03-06 12:00").number == 3
    with pytest.raises(Refused, match="deadline passed at 2020-03-06 12:00"):
        upload("2020-03-06 12:01")


def test_the_quota_renews_at_midnight_in_the_deadlines_zone_on_a_25_hour_day(database):
    settings = {"deadline": f"2020-12-01 17:00 {NEW_YORK}", "daily_quota": 1}
    upload = uploader(database, **settings)

    first = upload("2020-11-01 00:00")
    with pytest.raises(Refused, match="renews at 2020-11-02 00:00 EST"):
        upload("2020-11-01 23:59")

    team = team_by_name(database, "ada")
    left = allowance_of(database, LiveRules(**settings), team, first.arrived)
    assert left.renews - first.arrived == 25 * 3600
    assert upload("2020-11-02 00:00").number == 2
