"""The routes that `harness submit` and other programs use, with a token in a header."""

import time
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Request
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool

from harness.server.live import Live
from harness.server.overview import overview
from harness.server.refusal import Refused
from harness.server.requests import address_of, read_upload, until
from harness.server.teams import Team
from harness.server.uploads import log_of, numbered_upload

FORMAT = 1
MAX_WAIT_SECONDS = 30

Number = Annotated[int, Path(ge=1, lt=2**31)]


def answer(values: dict[str, Any], status: int = 200) -> JSONResponse:
    return JSONResponse({"format": FORMAT, **values}, status)


def api_routes(live: Live) -> APIRouter:
    routes = APIRouter(prefix="/api")

    def bearer(request: Request) -> Team:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise Refused(401, 'Send your token in the header "Authorization: Bearer TOKEN".')
        return live.sign_in.team_for_token(token, address_of(request))

    async def about(team: Team, number: int, status: int = 200) -> JSONResponse:
        values = await run_in_threadpool(overview, live, team)
        uploads = values.pop("uploads")
        return answer({**values, "upload": uploads[number - 1]}, status)

    @routes.get("/team")
    def show_team(team: Annotated[Team, Depends(bearer)]) -> JSONResponse:
        return answer(overview(live, team))

    @routes.post("/uploads")
    async def upload(request: Request) -> JSONResponse:
        began = time.time()
        team = await run_in_threadpool(bearer, request)
        async with read_upload(request, live.competition.rules.live, began) as (parcel, _):
            accepted = await run_in_threadpool(live.intake.accept, team, parcel)
        return await about(team, accepted.number, 201)

    @routes.get("/uploads/{number}")
    async def show_upload(
        team: Annotated[Team, Depends(bearer)],
        number: Number,
        wait: Annotated[float, Query(ge=0, le=MAX_WAIT_SECONDS)] = 0,
    ) -> JSONResponse:
        """Waits for the next step: the result, or if that is there, the leaderboard with it."""
        outcomes = live.judge.outcomes
        before = outcomes[team.id, number]
        found = await run_in_threadpool(numbered_upload, live.database, team, number)

        def reached() -> bool:
            if found.waiting:
                return outcomes[team.id, number] > before
            return live.publisher.snapshot.reflects(found)

        await until(reached, wait)
        return await about(team, number)

    @routes.get("/uploads/{number}/log")
    def show_log(team: Annotated[Team, Depends(bearer)], number: Number) -> JSONResponse:
        return answer({"log": log_of(live.database, numbered_upload(live.database, team, number))})

    return routes
