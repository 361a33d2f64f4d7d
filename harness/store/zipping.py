"""Pack files as a zip."""

import io
import zipfile
from collections.abc import Mapping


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
