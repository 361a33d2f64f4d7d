"""What the API and the pages both do with a request: read it within limits, and hold it open."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.types import Message

from harness.competition.live_rules import LiveRules
from harness.server.intake import FORMS, Parcel, too_large
from harness.server.refusal import Refused

FORM_BYTES = 16_384
"""The limit for a form without its file."""


async def read_form(request: Request) -> dict[str, str]:
    limited = _capped(request, FORM_BYTES, Refused(413, "The form is too large."))
    form = await limited.form(max_files=0, max_fields=4)
    return {name: str(value) for name, value in form.items()}


@asynccontextmanager
async def read_upload(
    request: Request, rules: LiveRules, began: float
) -> AsyncIterator[tuple[Parcel, object]]:
    """The file and the form's key. Our own wait since `began` does not make it arrive later."""
    limited = _capped(request, rules.upload_bytes + FORM_BYTES, too_large(rules))
    reading = time.monotonic()
    async with limited.form(max_files=1, max_fields=4, max_part_size=FORM_BYTES) as form:
        arrived, file = began + time.monotonic() - reading, form.get("entry")
        if not isinstance(file, UploadFile) or not file.filename:
            raise Refused(400, f'No file came in the field "entry". Choose {FORMS}.')
        yield Parcel(file.filename, file.file, arrived, str(form.get("nonce", ""))), form.get("key")


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


async def until(condition: Callable[[], bool], seconds: float) -> None:
    """Looks less often as time passes, so that hundreds can wait at once."""
    began = time.monotonic()
    while not condition() and (waited := time.monotonic() - began) < seconds:
        await asyncio.sleep(min(0.005 + waited / 10, 0.5))


def _capped(request: Request, limit: int, refusal: Refused) -> Request:
    """The same request, refused before its body is read, or as soon as that passes `limit`."""
    if int(request.headers.get("content-length", 0)) > limit:
        raise refusal
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise refusal
        return message

    return Request(request.scope, receive)
