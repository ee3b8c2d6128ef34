"""What each of spamd's commands is answered with."""

import asyncio

from rosenblatt.io.mail import message_text
from rosenblatt.server import spamd_protocol as protocol
from rosenblatt.server.live_model import LiveModel
from rosenblatt.server.metrics import Metrics
from rosenblatt.server.refusals import SMALL_BYTES
from rosenblatt.server.schemas import Lesson
from rosenblatt.server.snapshot import Snapshot
from rosenblatt.server.spamd_protocol import SpamdHead
from rosenblatt.server.verdict import Judge


class Spamd:
    def __init__(self, live: LiveModel, metrics: Metrics) -> None:
        self._live, self._metrics, self._judge = live, metrics, Judge(live.serving.snapshot)

    def answer_at_once(self, head: SpamdHead, body: bytes) -> bytes | None:
        """None if that would hold up other requests."""
        if head.command in ("PING", "SKIP"):
            return protocol.PONG if head.command == "PING" else b""
        is_quick = len(body) <= SMALL_BYTES and "compress" not in head.headers
        if head.command != "TELL" and is_quick and (snapshot := self._live.unchanged()):
            return self._judged(self._judge_of(snapshot), head, body)
        return None

    async def answer(self, head: SpamdHead, body: bytes) -> bytes:
        if (answer := self.answer_at_once(head, body)) is not None:
            return answer
        judge = self._judge_of(await self._live.snapshot())
        if head.command != "TELL":
            return await asyncio.to_thread(self._judged, judge, head, body)
        self._live.require_learning()
        label = judge.label_for(protocol.is_told_spam(head))
        text = await asyncio.to_thread(lambda: message_text(protocol.message_of(head, body)))
        await self._live.learn(Lesson([text], [label]))
        return protocol.TOLD

    def _judge_of(self, snapshot: Snapshot) -> Judge:
        if self._judge.snapshot is not snapshot:
            self._judge = Judge(snapshot)
        return self._judge

    def _judged(self, judge: Judge, head: SpamdHead, body: bytes) -> bytes:
        judgement = judge.judge(message := protocol.message_of(head, body))
        self._metrics.predicted(judgement.label)
        return protocol.judged(head, message, judgement)
