"""The web application: its routes, and one way to answer each kind of fault."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from harness.errors import MachineError
from harness.server.api import answer, api_routes
from harness.server.guards import with_headers
from harness.server.journal import note
from harness.server.live import Live
from harness.server.refusal import Refused
from harness.server.site import Site

NOT_FOUND = "There is nothing at this address."


def build_app(live: Live) -> ASGIApp:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    site = Site(live)

    async def document(request: Request) -> Response:
        name = request.path_params.get("name", "index.html")
        if found := live.publisher.snapshot.documents.get(name):
            return found.response(request)
        raise Refused(404, NOT_FOUND)

    def refuse(request: Request, error: Exception) -> Response:
        refusal = _as_refusal(error)
        if request.scope["path"].startswith("/api/"):
            response: Response = answer({"refused": str(refusal)}, refusal.status)
            if refusal.status == 401:
                response.headers["WWW-Authenticate"] = "Bearer"
        else:
            response = site.refusal_page(request, refusal)
        response.headers.update(refusal.headers)
        return response

    app.add_route("/", document)
    app.include_router(api_routes(live))
    app.include_router(site.routes())
    app.add_route("/{name:path}", document)
    expected = (Refused, HTTPException, RequestValidationError, ClientDisconnect)
    for kind in (*expected, MachineError, OSError, Exception):
        app.add_exception_handler(kind, refuse)
    return with_headers(app)


def _as_refusal(error: Exception) -> Refused:
    match error:
        case Refused():
            return error
        case HTTPException(status_code=400):
            return Refused(400, f"The form is malformed: {error.detail}")
        case HTTPException():
            return Refused(error.status_code, NOT_FOUND)
        case RequestValidationError():
            first = error.errors()[0]
            return Refused(400, f"The value of {first['loc'][-1]} is wrong: {first['msg']}.")
        case ClientDisconnect():
            return Refused(400, "The upload was cut off.")
        case MachineError() | OSError():
            note(f"A request was turned down: {error}")
            return Refused(503, "The server cannot store that at present. Tell your instructor.")
        case _:
            return Refused(500, "The server has a fault. Tell your instructor.")
