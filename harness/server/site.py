"""The routes that a team uses in a browser."""

import hmac
import secrets
import time
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse, RedirectResponse
from jinja2 import ChoiceLoader, FileSystemLoader
from starlette.concurrency import run_in_threadpool

from harness.entries.names import FORMS
from harness.reports.pages.frame import environment
from harness.server.allowance import require_started
from harness.server.choice import pick
from harness.server.guards import require_same_site
from harness.server.live import Live
from harness.server.overview import overview
from harness.server.refusal import Refused
from harness.server.requests import address_of, read_form, read_upload, until
from harness.server.sign_in import SESSION_SECONDS, form_key
from harness.server.teams import Team
from harness.server.uploads import log_of, numbered_upload

_LOADERS = (FileSystemLoader(Path(__file__).with_name("templates")), environment().loader)
_TEMPLATES = environment().overlay(loader=ChoiceLoader([one for one in _LOADERS if one]))


class Site:
    def __init__(self, live: Live) -> None:
        self._live = live

    def routes(self) -> APIRouter:
        routes = APIRouter()
        routes.get("/team")(self.team_page)
        routes.get("/log")(self.log)
        routes.get("/kit.zip")(self.kit)
        routes.post("/sign-in")(self.sign_in)
        routes.post("/sign-out")(self.sign_out)
        routes.post("/upload")(self.upload)
        routes.post("/pick")(self.pick)
        # Where a refused form leaves the address bar.
        for path in ("/sign-in", "/sign-out", "/upload", "/pick"):
            routes.get(path)(_to_team_page)
        return routes

    def team_page(self, request: Request) -> Response:
        return self._page(request, problem="")

    def refusal_page(self, request: Request, refusal: Refused) -> Response:
        """The page that the team was on, with the reason at the top."""
        if request.method == "POST" or refusal.status != 404:
            page = self._page(request, str(refusal))
        else:
            page = self._render(request, "missing.html", problem=str(refusal))
        page.status_code = refusal.status
        return page

    def log(self, request: Request, upload: Annotated[int, Query(ge=1, lt=2**31)]) -> Response:
        database = self._live.database
        found = numbered_upload(database, self._team(request), upload)
        return PlainTextResponse(log_of(database, found))

    def kit(self, request: Request) -> Response:
        self._team(request)
        require_started(self._live.competition.rules.live, time.time())
        headers = {"Content-Disposition": 'attachment; filename="kit.zip"'}
        return Response(self._live.kit, headers=headers, media_type="application/zip")

    async def sign_in(self, request: Request) -> Response:
        require_same_site(request.headers)
        token, door = (await read_form(request)).get("token", ""), self._live.sign_in
        team = await run_in_threadpool(door.team_for_token, token, address_of(request))
        return _with_cookie(request, await run_in_threadpool(door.start_session, team))

    async def sign_out(self, request: Request) -> Response:
        require_same_site(request.headers)
        if secret := _secret(request):
            _require_key(request, (await read_form(request)).get("key"))
            await run_in_threadpool(self._live.sign_in.end_session, secret)
        return _with_cookie(request, "")

    async def upload(self, request: Request) -> Response:
        began = time.time()
        require_same_site(request.headers)
        team, live = await run_in_threadpool(self._team, request), self._live
        async with read_upload(request, live.competition.rules.live, began) as (parcel, key):
            _require_key(request, key)
            await run_in_threadpool(live.intake.accept, team, parcel)
        return RedirectResponse("team#history", 303)

    async def pick(self, request: Request) -> Response:
        require_same_site(request.headers)
        team = await run_in_threadpool(self._team, request)
        form, live = await read_form(request), self._live
        _require_key(request, form.get("key"))
        typed = form.get("upload", "")
        if typed != "best" and not (typed.isdecimal() and len(typed) < 10):
            raise Refused(400, "Pick an upload with its button.")
        number = None if typed == "best" else int(typed)
        rules = live.competition.rules
        picked = await run_in_threadpool(pick, live.database, rules, team, number, time.time())
        live.publisher.touch(team.id)
        await until(lambda: live.publisher.snapshot.pick_of(team) == picked, seconds=10)
        return RedirectResponse("team#history", 303)

    def _team(self, request: Request) -> Team:
        if team := self._live.sign_in.team_for_session(_secret(request)):
            return team
        raise Refused(401, "You are not signed in, so nothing was done. Sign in, and try again.")

    def _page(self, request: Request, problem: str) -> Response:
        secret = _secret(request)
        team = self._live.sign_in.team_for_session(secret)
        if team is None:
            return self._render(request, "sign-in.html", problem=problem)
        return self._render(
            request,
            "own-team.html",
            problem=problem,
            me=overview(self._live, team),
            key=form_key(secret),
            nonce=secrets.token_hex(16),
            endings=",".join(sorted({Path(f"a{end}").suffix for end in (*FORMS, ".zip", ".R")})),
        )

    def _render(self, request: Request, template: str, **values: object) -> Response:
        # Links are relative, so that a proxy may serve the site under any path.
        root = "../" * (request.scope["raw_path"].count(b"/") - 1) or "./"
        page = _TEMPLATES.get_template(template).render(
            title=self._live.competition.rules.title,
            links=[("Leaderboard", root), ("Your team", f"{root}team")],
            root=root,
            **values,
        )
        return HTMLResponse(page)


def _to_team_page() -> Response:
    return RedirectResponse("team", 303)


def _cookie_name(request: Request) -> str:
    # Browsers share cookies between ports, and take a __Host- one only from this host over TLS.
    prefix = "__Host-" if request.scope["scheme"] == "https" else ""
    return f"{prefix}harness-{request.scope['server'][1]}"


def _secret(request: Request) -> str:
    return request.cookies.get(_cookie_name(request), "")


def _with_cookie(request: Request, secret: str) -> Response:
    response = _to_team_page()
    response.set_cookie(
        _cookie_name(request),
        secret,
        max_age=SESSION_SECONDS if secret else 0,
        secure=request.scope["scheme"] == "https",
        httponly=True,
        samesite="lax",
    )
    return response


def _require_key(request: Request, sent: object) -> None:
    if not hmac.compare_digest(ascii(sent), ascii(form_key(_secret(request)))):
        raise Refused(403, "That form was out of date, so nothing was done. Try again here.")
