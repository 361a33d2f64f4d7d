"""Public files, ready in memory, so that serving one waits for nothing."""

import gzip
import hashlib
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Self

from fastapi import Request, Response

_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".json": "application/json",
    ".svg": "image/svg+xml",
    ".csv": "text/csv",
}


@dataclass(frozen=True)
class Document:
    content: bytes
    packed: bytes
    media_type: str
    version: str

    @classmethod
    def of(cls, name: str, content: bytes) -> Self:
        media_type = _MEDIA_TYPES.get(PurePosixPath(name).suffix, "text/plain")
        return cls(content, gzip.compress(content, 3, mtime=0), media_type, version_of(content))

    def response(self, request: Request) -> Response:
        tag = f'"{self.version}"'
        headers = {"ETag": f"W/{tag}", "Cache-Control": "no-cache", "Vary": "Accept-Encoding"}
        if tag in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        if "gzip" in request.headers.get("accept-encoding", ""):
            headers["Content-Encoding"] = "gzip"
            return Response(self.packed, headers=headers, media_type=self.media_type)
        return Response(self.content, headers=headers, media_type=self.media_type)


def version_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
