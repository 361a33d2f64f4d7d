"""This installation of harness as a wheel, for a machine whose package index lacks it."""

import base64
import hashlib
import io
import zipfile
from collections.abc import Mapping
from importlib import metadata

from harness.sandbox.environment import PACKAGE

DISTRIBUTION = "leaderboard-harness"


def own_wheel() -> tuple[str, bytes]:
    """The wheel's file name and content."""
    installed = metadata.distribution(DISTRIBUTION)
    stem = f"{DISTRIBUTION.replace('-', '_')}-{installed.version}"
    files = {
        path.relative_to(PACKAGE.parent).as_posix(): path.read_bytes()
        for path in sorted(PACKAGE.rglob("*"))
        if path.is_file() and not {"__pycache__", "example"} & {*path.relative_to(PACKAGE).parts}
    }
    info = f"{stem}.dist-info"
    files[f"{info}/METADATA"] = (installed.read_text("METADATA") or "").encode()
    files[f"{info}/WHEEL"] = (
        b"Wheel-Version: 1.0\nGenerator: harness\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    )
    record = [f"{name},sha256={_digest(content)},{len(content)}" for name, content in files.items()]
    files[f"{info}/RECORD"] = "\n".join([*record, f"{info}/RECORD,,", ""]).encode()
    return f"{stem}-py3-none-any.whl", zipped(files)


def zipped(files: Mapping[str, bytes]) -> bytes:
    """Without dates, so that equal files give equal bytes. Scripts are executable."""
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.create_system = 3  # Unix, or the mode would be ignored.
            member.external_attr = (0o100755 if content.startswith(b"#!") else 0o100644) << 16
            # Over a large table, higher levels cost much time and save little room.
            archive.writestr(member, content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return out.getvalue()


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
