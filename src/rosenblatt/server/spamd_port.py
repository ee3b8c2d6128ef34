"""The spamd port's connections, each of which has one request.

An asyncio transport costs as much as judging a message. So each step is first tried on the bare
socket, and a connection gets a task only if it has to wait.
"""

import asyncio
import socket
import time
from contextlib import suppress
from http import HTTPStatus

from rosenblatt.server import refusals
from rosenblatt.server.access import Access
from rosenblatt.server.metrics import Metrics
from rosenblatt.server.refusals import SMALL_BYTES, Refusal, refusal_for
from rosenblatt.server.spamd import Spamd
from rosenblatt.server.spamd_protocol import SpamdRequest, refused

# Connections that are waiting take each step together, while its code is in the processor's cache.
TOGETHER = 4
# Linux then sends the answer and the end of the connection in one packet.
_CLOSING_NEXT = getattr(socket, "MSG_MORE", 0)


class Exchange:
    """`answer` is None until there is one, and is then the part that has yet to be sent."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection, self.started = connection, time.perf_counter()
        self.request = SpamdRequest()
        self.answer: bytes | None = None
        self.status, self.is_admitted = HTTPStatus.OK, False

    def refuse(self, error: Exception) -> None:
        refusal = refusal_for(error)
        self.answer, self.status, self.request.data = refused(refusal), refusal.status, bytearray()

    @property
    def lingers(self) -> bool:
        """Closing on a client that is still writing would reset it before it had read why."""
        return self.is_admitted and self.status != HTTPStatus.OK


class SpamdPort:
    def __init__(
        self, listener: socket.socket, spamd: Spamd, access: Access, metrics: Metrics
    ) -> None:
        self.listener, self._spamd, self._access, self._metrics = listener, spamd, access, metrics
        self._waiting: dict[asyncio.Task[None], Exchange] = {}

    def open(self) -> None:
        self.listener.setblocking(False)
        self._loop = asyncio.get_running_loop()
        self._listening = self._loop.create_task(self._listen())

    async def close(self) -> None:
        self._listening.cancel()
        await asyncio.wait([self._listening])
        self.listener.close()

    async def finish(self) -> None:
        """Each connection ends by its own deadline at the latest."""
        while not all(each.lingers for each in self._waiting.values()):
            await asyncio.sleep(0.02)

    async def _listen(self) -> None:
        while True:
            exchanges: list[Exchange] = []
            try:
                with suppress(BlockingIOError):
                    while len(exchanges) < TOGETHER:
                        exchanges.append(self._read_now(*self.listener.accept()))
                if not exchanges:
                    exchanges.append(self._read_now(*await self._loop.sock_accept(self.listener)))
            except OSError:  # The process may have run out of files, for now.
                pass
            for step in self._answer_now, self._send_now:
                for exchange in exchanges:
                    step(exchange)
            await asyncio.sleep(0 if exchanges else 0.05)

    def _read_now(self, connection: socket.socket, peer: tuple[str, int]) -> Exchange:
        exchange = Exchange(connection)
        try:
            connection.setblocking(False)
            self._access.admit_spamd(peer[0])
            if len(self._waiting) >= refusals.MAX_CONNECTIONS:
                raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "There are too many connections.")
            exchange.is_admitted = True
            exchange.request.take(connection.recv(SMALL_BYTES))
        except OSError:  # Nothing has come yet, or its task will find that the client has gone.
            pass
        except Exception as error:
            exchange.refuse(error)
        return exchange

    def _answer_now(self, exchange: Exchange) -> None:
        try:
            if whole := exchange.request.whole:
                exchange.answer = self._spamd.answer_at_once(*whole)
        except Exception as error:
            exchange.refuse(error)

    def _send_now(self, exchange: Exchange) -> None:
        if exchange.answer is not None:
            self._count(exchange)
            with suppress(OSError):
                sent = exchange.connection.send(exchange.answer, _CLOSING_NEXT)
                exchange.answer = exchange.answer[sent:]
        if not exchange.is_admitted or (exchange.answer == b"" and not exchange.lingers):
            exchange.connection.close()
        else:
            self._waiting[task := self._loop.create_task(self._go_on(exchange))] = exchange
            task.add_done_callback(self._waiting.pop)

    async def _go_on(self, exchange: Exchange) -> None:
        with exchange.connection as connection, suppress(OSError):  # A timeout is one.
            if exchange.answer is None:
                await self._answer_later(exchange)
            async with asyncio.timeout(refusals.PATIENCE_SECONDS):
                await self._loop.sock_sendall(connection, exchange.answer or b"")
                if exchange.lingers:
                    connection.shutdown(socket.SHUT_WR)
                    while await self._received(exchange):
                        pass

    async def _answer_later(self, exchange: Exchange) -> None:
        try:
            async with asyncio.timeout(refusals.PATIENCE_SECONDS):
                while not (whole := exchange.request.whole):
                    exchange.request.take(await self._received(exchange))
            exchange.answer = await self._spamd.answer(*whole)
        except (ConnectionError, TimeoutError):
            raise
        except Exception as error:
            exchange.refuse(error)
        self._count(exchange)

    async def _received(self, exchange: Exchange) -> bytes:
        await asyncio.sleep(0)  # A fast sender must not keep the loop to itself.
        return await self._loop.sock_recv(exchange.connection, SMALL_BYTES)

    def _count(self, exchange: Exchange) -> None:
        command = head.command if (head := exchange.request.head) else "other"
        self._metrics.answered(command, exchange.status, exchange.started)
