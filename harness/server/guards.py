"""What keeps other sites out: the headers of every answer, and no posts from elsewhere."""

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from harness.reports.pages.frame import CONTENT_SECURITY_POLICY
from harness.server.refusal import Refused

_POLICY = {
    **dict(part.strip().split(" ", 1) for part in CONTENT_SECURITY_POLICY.split(";")),
    "connect-src": "'self'",
    "form-action": "'self'",
    "frame-ancestors": "'none'",
    "base-uri": "'none'",
}
_HEADERS = {
    "content-security-policy": "; ".join(f"{name} {value}" for name, value in _POLICY.items()),
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
    "referrer-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}
_OVER_TLS = {**_HEADERS, "strict-transport-security": "max-age=31536000"}


def with_headers(app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        wanted = _OVER_TLS if scope["scheme"] == "https" else _HEADERS

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                present = {name.decode() for name, _ in message["headers"]}
                added = [(n.encode(), v.encode()) for n, v in wanted.items() if n not in present]
                message = {**message, "headers": [*message["headers"], *added]}
            await send(message)

        await app(scope, receive, send_with_headers)

    return guarded


def require_same_site(headers: Headers) -> None:
    """Browsers say where a post comes from. A program that says nothing holds no one's cookie."""
    if site := headers.get("sec-fetch-site"):
        foreign = site not in ("same-origin", "none")
    else:
        origin = headers.get("origin")
        foreign = origin is not None and origin.partition("://")[2] != headers.get("host")
    if foreign:
        raise Refused(403, "This form was sent from another site. Use the form on this page.")
