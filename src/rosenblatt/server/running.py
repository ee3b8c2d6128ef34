"""Starting both ports, and stopping them with nothing cut short."""

import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from copy import deepcopy
from pathlib import Path

import uvicorn

from rosenblatt.errors import DataError
from rosenblatt.io.mail import message_text
from rosenblatt.server import refusals
from rosenblatt.server.access import Access
from rosenblatt.server.http_app import HttpApp
from rosenblatt.server.http_connection import HttpConnection
from rosenblatt.server.live_model import LiveModel
from rosenblatt.server.metrics import Metrics
from rosenblatt.server.refusals import log
from rosenblatt.server.schemas import Lesson
from rosenblatt.server.spamd import Spamd
from rosenblatt.server.spamd_port import SpamdPort

BACKLOG = 1_024


class BothPorts(uvicorn.Server):
    """Uvicorn's loop and signals serve the spamd port too. `run` goes on until SIGTERM or Ctrl-C,
    and raises that again once the requests in flight are answered."""

    def __init__(
        self, live: LiveModel, access: Access, http: socket.socket, spamd: socket.socket | None
    ) -> None:
        metrics = Metrics(lambda: live.serving.is_stale)
        self.http_socket, self.spamd_socket = http, spamd
        self._spamd = spamd and SpamdPort(spamd, Spamd(live, metrics), access, metrics)
        config = uvicorn.Config(
            HttpApp(live, access, metrics),
            http=HttpConnection,
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            backlog=BACKLOG,
            timeout_keep_alive=int(refusals.PATIENCE_SECONDS) + 1,
        )
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup([self.http_socket])
        if self._spamd:
            self._spamd.open()
            log.info("Serving spamd on %s", _address(self._spamd.listener))
        log.info("Serving HTTP on http://%s", _address(self.http_socket))

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        if self._spamd:
            await self._spamd.close()
        await super().shutdown()
        if self._spamd and not self.force_exit:
            await self._spamd.finish()


@contextmanager
def opened_server(
    path: Path, access: Access, port: int, spamd_port: int | None, learns: bool
) -> Iterator[BothPorts]:
    """Ready to `run`. Whatever is wrong with the model, the ports or the access is raised here."""
    access.check(with_spamd=spamd_port is not None)
    with ExitStack() as stack:
        live = stack.enter_context(closing(LiveModel(path, learns)))
        http = stack.enter_context(_listener(access, port))
        spamd = None if spamd_port is None else stack.enter_context(_listener(access, spamd_port))
        server = BothPorts(live, access, http, spamd)
        _warm_up(live)
        yield server


def _warm_up(live: LiveModel) -> None:
    snapshot = live.serving.snapshot
    if snapshot.reader.text_column:
        # This loads the loops, and the tables for guessing a character set.
        message_text(b"Content-Type: text/html\n\n\xe9t\xe9")
    if live.learns:
        from rosenblatt.server.teaching import teach

        with suppress(DataError):
            teach(deepcopy(snapshot.model), Lesson([{}], snapshot.classes[:1] or [0]))


def _listener(access: Access, port: int) -> socket.socket:
    family = socket.AF_INET6 if access.host.version == 6 else socket.AF_INET
    try:
        return socket.create_server((str(access.host), port), family=family, backlog=BACKLOG)
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise DataError(f"Cannot listen on port {port} of {access.host}: {reason}.") from None


def _address(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
