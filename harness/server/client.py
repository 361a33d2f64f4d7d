"""The team's side of the server's API. It needs no extra."""

import http.client
import json
import os
import secrets
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.entries.find import read_entry
from harness.errors import EntryError, InputError
from harness.reports.text import printable
from harness.store.files import is_there
from harness.store.zipping import zipped

LOOPBACK = ("localhost", "127.0.0.1", "::1")
PATIENCE_SECONDS = 60
"""How long a server that has answered before may be away, as during a restart."""


def pack(path: Path) -> tuple[str, bytes]:
    """The name and content to send. A folder goes as a zip, without litter."""
    if not is_there(path):
        raise InputError(f'There is no file "{path}". Give the path of your entry.')
    # The team's own link is theirs to follow, under the name that they typed.
    name, path = os.path.basename(os.path.abspath(path)), path.resolve()
    entry = read_entry(path)
    if entry.fault:
        raise EntryError(f"{entry.fault}\nNothing was sent.")
    if not path.is_dir():
        return name, path.read_bytes()
    return f"{name}.zip", zipped(entry.files)


class Client:
    def __init__(self, server: str, token: str) -> None:
        self.server = _address(server)
        self._token = token.strip()
        if not (self._token.isascii() and self._token.isalnum()):
            raise InputError("The token should be letters and digits only. Copy it again.")
        place = urllib.parse.urlsplit(self.server)
        self.in_the_clear = place.scheme == "http" and place.hostname not in LOOPBACK
        proxies: dict[str, str] | None = {} if place.hostname in LOOPBACK else None
        self._opener = urllib.request.build_opener(
            urllib.request.ProxyHandler(proxies), _NoRedirects
        )
        self._patience = 0

    def team(self) -> dict[str, Any]:
        return self._call("api/team")

    def upload(self, name: str, content: bytes) -> dict[str, Any]:
        boundary = secrets.token_hex(16)
        quoted = name.translate({ord(mark): "_" for mark in '"\\\r\n'})
        head = (
            f'--{boundary}\r\nContent-Disposition: form-data; name="nonce"\r\n\r\n'
            f"{secrets.token_hex(16)}\r\n--{boundary}\r\n"
            f'Content-Disposition: form-data; name="entry"; filename="{quoted}"\r\n\r\n'
        )
        body = head.encode(errors="replace") + content + f"\r\n--{boundary}--\r\n".encode()
        kind = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
        return self._call("api/uploads", body, kind)

    def wait(self, number: int, seconds: float) -> dict[str, Any]:
        """The upload, as soon as it has a result or else after `seconds`."""
        return self._call(f"api/uploads/{number}?wait={seconds}")

    def log(self, number: int) -> str:
        return str(self._call(f"api/uploads/{number}/log")["log"])

    def _call(
        self, path: str, body: bytes | None = None, headers: Mapping[str, str] = {}
    ) -> dict[str, Any]:
        headers = {**headers, "Authorization": f"Bearer {self._token}"}
        request = urllib.request.Request(self.server + path, body, headers)
        give_up = None
        while True:
            try:
                answer = self._send(request)
            except (OSError, http.client.HTTPException) as error:
                give_up = give_up or time.monotonic() + self._patience
                if time.monotonic() >= give_up:
                    raise InputError(
                        f"{self.server} cannot be reached: {getattr(error, 'reason', error)}.\n"
                        "Check the address after --server, and that the server is running."
                    ) from error
                time.sleep(1)
            else:
                self._patience = PATIENCE_SECONDS
                return answer

    def _send(self, request: urllib.request.Request) -> dict[str, Any]:
        try:
            response = self._opener.open(request, timeout=120)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            content = response.read()
        if response.headers.get_content_type() == "application/json":
            answer = json.loads(content)
            if isinstance(answer, dict) and answer.get("format") == 1:
                if "refused" in answer:
                    raise InputError(printable(answer["refused"]))
                return answer
        if response.status in (502, 503, 504):
            raise ConnectionError(f"its proxy answered {response.status}")
        if moved := response.headers.get("Location"):
            hint = f"It points to {moved.partition('api/')[0]}: if you trust that, use it."
        elif response.status == 413:
            hint = "A proxy in front of it limits uploads: tell your instructor."
        else:
            hint = "Give --server the address of the leaderboard page."
        raise InputError(
            f"{self.server} answered {response.status}, and not as `harness serve` does.\n{hint}"
        )


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would carry the token to an address that the team never typed."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def _address(typed: str) -> str:
    try:
        place = urllib.parse.urlsplit(typed.strip())
        usable = place.scheme in ("http", "https") and place.hostname and place.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InputError(
            f'--server is "{typed}", which is no web address. '
            "It starts with https:// or http://, as in http://127.0.0.1:8000."
        )
    # People copy the address from whichever page they have open.
    path = place.path.rstrip("/").removesuffix("/team").removesuffix("/index.html")
    return f"{place.scheme}://{place.netloc}{path}/"
