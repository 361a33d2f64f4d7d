"""Listens for requests, and answers them until a signal comes."""

import socket
import sys
from types import FrameType

import uvicorn

from harness.errors import InputError
from harness.server.app import build_app
from harness.server.journal import note
from harness.server.live import Live

LOOPBACK = ("127.0.0.1", "::1")
# A request needs the interpreter several times over, and by default waits 5 ms for it each time.
SWITCH_SECONDS = 0.0002


class _Server(uvicorn.Server):
    def __init__(self, live: Live) -> None:
        config = uvicorn.Config(
            build_app(live),
            lifespan="off",
            ws="none",
            log_level="error",
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        super().__init__(config)
        self._stopping = live.stopping

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # At once, since the same signal may be ending the entries that are running.
        self._stopping.set()
        self.should_exit = True


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}.\n"
            "Choose another --port, or a --host that is this machine's."
        ) from error
    # Connections inherit this. Without it a reply's second part waits 40 ms for the first.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def answer_requests(live: Live, listener: socket.socket) -> None:
    sys.setswitchinterval(SWITCH_SECONDS)
    server = _Server(live)
    host, port = listener.getsockname()[:2]
    if host not in LOOPBACK:
        note("Other machines can connect, and tokens travel unencrypted without a TLS proxy.")
    shown = f"[{host}]" if ":" in host else host
    print(f"Serving at http://{shown}:{port}/ until Ctrl-C.", flush=True)
    server.run([listener])
