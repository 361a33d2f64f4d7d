"""Get a table that init was given, from a file or a URL."""

import http.client
import re
import urllib.request
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from harness.errors import InputError, did_you_mean
from harness.tables.limits import MAX_BYTES

WAIT_SECONDS = 30


@dataclass(frozen=True)
class Source:
    typed: str
    suffix: str
    """Such as ".csv.gz"."""
    content: bytes


def is_url(typed: str) -> bool:
    return typed.lower().startswith(("http://", "https://"))


def fetch(typed: str) -> Source:
    content = _download(typed) if is_url(typed) else _read(Path(typed).expanduser())
    name = urlsplit(typed).path if is_url(typed) else typed
    suffix = re.search(r"(\.[ct]sv)?\.[a-z]{2,7}$", name.lower())
    return Source(typed, suffix[0] if suffix else ".csv", content)


def _read(path: Path) -> bytes:
    try:
        _refuse_size(path.stat().st_size, str(path))
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        beside = [str(other) for other in path.parent.glob("*")]
        raise InputError(f"There is no file {path}.{did_you_mean(str(path), beside)}") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Name a table's file.") from None
    _refuse_size(len(content), str(path))
    return content


def _download(url: str) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=WAIT_SECONDS) as response:
            if response.headers.get_content_type() == "text/html":
                raise InputError(
                    f"{url} is a web page, not a table.\n"
                    "Use the address of the raw file, or download it and name the file."
                )
            _refuse_size(response.length or 0, url)
            content = bytearray()
            while chunk := response.read(2**20):
                content += chunk
                _refuse_size(len(content), url)
            if response.length:
                raise OSError(f"the server stopped {response.length:,} bytes early")
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise InputError(
            f"{url} could not be downloaded: {error}.\n"
            "Check the address, or download the table and name the file."
        ) from None
    return bytes(content)


def _refuse_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_BYTES:,} bytes for a table.")
