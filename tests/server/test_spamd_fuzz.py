"""Whatever bytes come, in whatever pieces, the answer is well formed and never a failure."""

import asyncio
import re
import zlib
from contextlib import closing
from random import Random

from mails import FUZZ_TIMES, MAILS, mutated

from rosenblatt import save
from rosenblatt.server.live_model import LiveModel
from rosenblatt.server.metrics import Metrics
from rosenblatt.server.refusals import refusal_for
from rosenblatt.server.spamd import Spamd
from rosenblatt.server.spamd_protocol import JUDGED, SpamdRequest, refused

PIECES = [
    *(b"\n", b"\r", b"\r\n", b"\0", b"\x85", b"\xb2", b":", b" ", b"-", b"0", b"9" * 30, b"."),
    *(b"\r\nCompress: zlib", b"\r\nContent-length: 3", b"\r\nContent-length:", b"\r\nSet: local"),
]
ANSWER = re.compile(rb"SPAMD/1.[15] (?:0 [A-Z_]+\r\n(.*)|(?!70)\d\d [ -~]+\r\n)|", re.S)


def request(random):
    body, lines = mutated(random, random.choice(MAILS)), []
    if random.random() < 0.2:
        body, lines = zlib.compress(body), ["Compress: zlib"]
        body = mutated(random, body, most=1) if random.random() < 0.3 else body
    lines += [f"Content-length: {len(body)}"] * (random.random() < 0.8)
    command = random.choice([*JUDGED, "TELL", "PING", "SKIP"])
    head = "\r\n".join([f"{command} SPAMC/1.{random.choice('25')}", *lines, "", ""]).encode()
    return (mutated(random, head, PIECES, most=2) if random.random() < 0.4 else head) + body


async def answer(spamd, data, size):
    request = SpamdRequest()
    try:
        for at in range(0, len(data) + size, size):  # The last piece is empty.
            request.take(data[at : at + size])
            if request.whole:
                break
        return await spamd.answer(*request.whole)
    except Exception as error:
        return refused(refusal_for(error))


def test_damaged_requests(tmp_path, mail_filter):
    async def fuzz(spamd, random):
        for _ in range(500 * FUZZ_TIMES):
            whole = await answer(spamd, data := request(random), len(data))
            found = ANSWER.fullmatch(whole)
            assert found, data
            assert await answer(spamd, data, random.choice([7, 100])) == whole, data
            head, _, body = (found[1] or b"").partition(b"\r\n\r\n")
            if length := re.match(rb"Content-length: (\d+)", head):
                assert int(length[1]) == len(body), data

    save(mail_filter, tmp_path / "m")
    with closing(LiveModel(tmp_path / "m", learns=False)) as live:
        asyncio.run(fuzz(Spamd(live, Metrics(bool)), Random(0)))
