"""A running competition: what the API and the pages share."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass

from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile

from harness.competition.rules import Competition
from harness.server.database import Database
from harness.server.guards import capped
from harness.server.intake import FORMS, Intake, Parcel, too_large
from harness.server.journal import note
from harness.server.judge import Judge
from harness.server.publisher import Publisher
from harness.server.refusal import Refused
from harness.server.sign_in import SignIn
from harness.server.teams import Team
from harness.server.uploads import Upload

FORM_BYTES = 16_384
"""The limit for a form without its file."""


@dataclass(frozen=True)
class Live:
    competition: Competition
    database: Database
    sign_in: SignIn
    intake: Intake
    judge: Judge
    publisher: Publisher
    kit: bytes

    async def read_upload(self, request: Request, began: float) -> tuple[FormData, float]:
        """The form, to be closed, and when it arrived. Our own wait since `began` is left out."""
        rules = self.competition.rules.live
        limited = capped(request, rules.upload_bytes + FORM_BYTES, too_large(rules))
        reading = time.monotonic()
        form = await limited.form(max_files=1, max_fields=4, max_part_size=FORM_BYTES)
        return form, began + time.monotonic() - reading

    async def accept(self, team: Team, form: FormData, arrived: float) -> Upload:
        file = form.get("entry")
        if not isinstance(file, UploadFile) or not file.filename:
            raise Refused(400, f'No file came in the field "entry". Choose {FORMS}.')
        parcel = Parcel(file.filename, file.file, arrived, str(form.get("nonce", "")))
        upload = await run_in_threadpool(self.intake.accept, team, parcel)
        note(f"{team.name}, upload {upload.number}: received {upload.filename}.")
        self.judge.wake.set()
        return upload


async def read_form(request: Request) -> dict[str, str]:
    limited = capped(request, FORM_BYTES, Refused(413, "The form is too large."))
    form = await limited.form(max_files=0, max_fields=4)
    return {name: str(value) for name, value in form.items()}


async def until(condition: Callable[[], bool], seconds: float) -> None:
    """Looks less often as time passes, so that hundreds can wait at once."""
    began = time.monotonic()
    while not condition() and (waited := time.monotonic() - began) < seconds:
        await asyncio.sleep(min(0.005 + waited / 10, 0.5))


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""
