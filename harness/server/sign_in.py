"""Who is asking: tokens, and the sessions that a browser gets for one."""

import hmac
import secrets
import threading
import time

from harness.server.database import Database
from harness.server.refusal import FailureLimit, Refused
from harness.server.teams import Team, digest, team_by_handle, team_by_id

SESSION_SECONDS = 14 * 24 * 3600
MAX_SESSIONS = 50


class SignIn:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._failures = FailureLimit("failed sign-ins", count=10, seconds=300)
        self._one_at_a_time = threading.Lock()

    def team_for_token(self, token: str, address: str) -> Team:
        token = token.strip()
        team = team_by_handle(self._database, token)
        # A class often shares one address, and one team's slips must not lock out the rest.
        key = (address, team.id if team else None)
        with self._one_at_a_time:
            self._failures.check(key)
            if team and hmac.compare_digest(digest(token), team.token_digest or ""):
                return team
            self._failures.record(key)
        raise Refused(
            401, "That token is not valid. Copy it again, or ask your instructor for a new one."
        )

    def start_session(self, team: Team) -> str:
        secret = secrets.token_urlsafe(32)
        with self._database.transaction():
            # Inserts nothing if the token was revoked since it was checked.
            self._database.rows(
                "INSERT INTO sessions SELECT ?, id, ? FROM teams WHERE token_digest = ?",
                digest(secret),
                time.time() + SESSION_SECONDS,
                team.token_digest,
            )
            self._database.rows(
                "DELETE FROM sessions WHERE digest IN (SELECT digest FROM sessions "
                "WHERE team = ? ORDER BY expires DESC LIMIT -1 OFFSET ?)",
                team.id,
                MAX_SESSIONS,
            )
        return secret

    def team_for_session(self, secret: str) -> Team | None:
        team_id = self._database.value(
            "SELECT team FROM sessions WHERE digest = ? AND expires > ?",
            digest(secret),
            time.time(),
        )
        return team_by_id(self._database, team_id) if team_id else None

    def end_session(self, secret: str) -> None:
        with self._database.transaction():
            self._database.rows("DELETE FROM sessions WHERE digest = ?", digest(secret))


def form_key(secret: str) -> str:
    """What a session's forms carry, and another site cannot know."""
    return hmac.new(secret.encode(errors="replace"), b"form", "sha256").hexdigest()
