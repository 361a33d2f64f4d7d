"""Get at a table's bytes, inside zip or gzip or not, and tell its format by its content."""

import gzip
import io
import lzma
import zipfile
import zlib
from contextlib import suppress
from enum import Enum
from pathlib import Path, PurePosixPath

from harness.errors import InputError
from harness.phrases import quoted_list
from harness.tables.limits import MAX_PACKING
from harness.tables.origin import Origin

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".xlsb", ".ods", ".parquet", ".gz")
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
_DAMAGE: tuple[type[Exception], ...] = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    OSError,
    EOFError,
    RuntimeError,
    ValueError,
)
# Python can be built without it.
with suppress(ImportError):
    from compression.zstd import ZstdError

    _DAMAGE += (ZstdError,)


class Format(Enum):
    TEXT = "text"
    WORKBOOK = "an Excel workbook"
    PARQUET = "a Parquet file"


def unpack(source: Path | bytes, origin: Origin, max_bytes: int) -> tuple[bytes, Format]:
    content = source if isinstance(source, bytes) else _read(source, origin, max_bytes)
    name = origin.name
    for _ in range(MAX_PACKING + 1):
        if len(content) < 5 and not content.strip(b"\xef\xbb\xbf\xff\xfe\0\r\n"):
            raise origin.fault("is empty", "Save or export the table again")
        if len(content) > max_bytes:
            raise too_large(origin, max_bytes)
        try:
            if content.startswith(b"\x1f\x8b"):
                content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(max_bytes + 1)
            elif content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
                archive = zipfile.ZipFile(io.BytesIO(content))
                if sum(member.file_size for member in archive.infolist()) > max_bytes:
                    raise too_large(origin, max_bytes)
                if _WORKBOOK_PARTS.intersection(archive.namelist()):
                    return content, _as_named(Format.WORKBOOK, name, origin)
                name = _only_table(archive, origin)
                with archive.open(name) as member:
                    content = member.read(archive.getinfo(name).file_size)
            elif content.startswith(b"\xd0\xcf\x11\xe0"):
                return content, _as_named(Format.WORKBOOK, name, origin)
            elif content.startswith(b"PAR1\x15"):
                return content, _as_named(Format.PARQUET, name, origin)
            else:
                return content, Format.TEXT
        except _DAMAGE as error:
            raise origin.fault(f"cannot be unpacked ({error})", "Save or copy it again") from None
    raise origin.fault(f"is packed more than {MAX_PACKING} times over", "Unpack it first")


def too_large(origin: Origin, max_bytes: int) -> InputError:
    limit = f"{max_bytes / 1024**2:,.0f} MB"
    return origin.fault(f"holds more than the limit of {limit}", "Use fewer rows or columns")


def _read(path: Path, origin: Origin, max_bytes: int) -> bytes:
    try:
        if path.stat().st_size > max_bytes:
            raise too_large(origin, max_bytes)
        if not path.is_file() and not path.is_fifo():
            raise origin.fault("is not a file", "Name the table itself")
        return path.read_bytes()
    except FileNotFoundError:
        raise origin.fault("does not exist", "Check the path") from None
    except OSError as error:
        raise origin.fault(f"cannot be read ({error.strerror})", "Check the path") from None


def _as_named(found: Format, name: str, origin: Origin) -> Format:
    """Whoever accepts only .csv files must not be made to run the other parsers."""
    if name.lower().endswith(_TEXT_SUFFIXES):
        raise origin.fault(
            f"is {found.value}, though named as text", "Save it as CSV, or correct its extension"
        )
    return found


def _only_table(archive: zipfile.ZipFile, origin: Origin) -> str:
    files = [
        name
        for name in archive.namelist()
        if not name.endswith("/")
        and "__MACOSX" not in name
        and not PurePosixPath(name).name.startswith(".")
    ]
    tables = [name for name in files if name.lower().endswith(_TABLE_SUFFIXES)] or files
    if len(tables) != 1:
        raise origin.fault(
            f"holds {quoted_list(tables) or 'no file'}, where one table was expected",
            "Unpack it and name the table that you mean",
        )
    return tables[0]
