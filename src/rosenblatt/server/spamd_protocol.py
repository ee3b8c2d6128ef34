"""The bytes of spamd's requests and answers, after `spamd/PROTOCOL` in SpamAssassin's source."""

import re
import zlib
from http import HTTPStatus
from typing import NamedTuple

from rosenblatt.server import refusals
from rosenblatt.server.refusals import Refusal, check_body_size
from rosenblatt.server.verdict import REQUIRED, Judgement, marked

JUDGED = ("CHECK", "SYMBOLS", "REPORT", "REPORT_IFSPAM", "PROCESS", "HEADERS")
PONG = b"SPAMD/1.5 0 PONG\r\n"
_OK = "SPAMD/1.1 0 EX_OK"
TOLD = f"{_OK}\r\nDidSet: local\r\n\r\n".encode()
_COMMAND = re.compile(rf"({'|'.join(JUDGED)}|TELL|PING|SKIP) SPAMC/(\d{{1,3}})\.(\d{{1,3}})\r?\n")
_END_OF_HEAD = re.compile(rb"\n\r?\n")
# From sysexits.h.
_EXIT_CODES = {
    HTTPStatus.BAD_REQUEST: "76 EX_PROTOCOL",
    HTTPStatus.FORBIDDEN: "77 EX_NOPERM",
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: "65 EX_DATAERR",
    HTTPStatus.UNPROCESSABLE_ENTITY: "65 EX_DATAERR",
    HTTPStatus.NOT_IMPLEMENTED: "69 EX_UNAVAILABLE",
    HTTPStatus.SERVICE_UNAVAILABLE: "75 EX_TEMPFAIL",
    HTTPStatus.INTERNAL_SERVER_ERROR: "70 EX_SOFTWARE",
}


class SpamdHead(NamedTuple):
    """It takes up `size` bytes. A message of no stated `length` ends with the client's writing."""

    command: str
    version: tuple[int, int]
    headers: dict[str, str]
    size: int
    length: int | None

    def lists(self, header: str, word: str) -> bool:
        return word in map(str.strip, self.headers.get(header, "").split(","))


class SpamdRequest:
    """A request as far as it has come. In the end it is `whole`: a head and a body."""

    def __init__(self) -> None:
        self.data = bytearray()
        self.head: SpamdHead | None = None
        self.whole: tuple[SpamdHead, bytes] | None = None

    def take(self, data: bytes) -> None:
        """No bytes mean that the client has ended its writing."""
        self.data += data
        if not self.data:
            raise ConnectionAbortedError  # It only looked whether the port is open.
        if (head := self.head or _head_of(self.data)) is None:
            if not data:
                raise _malformed("The request's head is cut short.")
            return
        self.head = head
        check_body_size(size := len(self.data) - head.size)
        if not data or (head.length is not None and size >= head.length):
            self.whole = head, bytes(self.data[head.size :])
            self.data.clear()


def _head_of(data: bytearray) -> SpamdHead | None:
    """None until all of it has come."""
    end = _END_OF_HEAD.search(data, 0, refusals.MAX_HEAD_BYTES)
    if end is None and len(data) >= refusals.MAX_HEAD_BYTES:
        raise _malformed("The request's head is too long.")
    text = data[: end.end() if end else len(data)].decode("latin-1")
    if "\n" not in text:
        return None
    if not (first := _COMMAND.match(text)):
        raise _malformed("That is no command of spamd's.")
    command, version = first[1], (int(first[2]), int(first[3]))
    # Before version 1.5, no blank line follows these two.
    if command == "SKIP" or (command == "PING" and (end or version < (1, 5))):
        return SpamdHead(command, version, {}, len(text), 0)
    if end is None:
        return None
    pairs = (line.partition(":") for line in text[first.end() :].lower().splitlines())
    headers = {name: value.strip() for name, _, value in pairs}
    if (length := headers.get("content-length")) is not None:
        if not (length.isdecimal() and len(length) < 20):
            raise _malformed("Content-length is not a number.")
        check_body_size(int(length))
    return SpamdHead(command, version, headers, len(text), int(length) if length else None)


def message_of(head: SpamdHead, body: bytes) -> bytes:
    if head.length is not None and len(body) < head.length:
        raise _malformed("The message is shorter than its Content-length.")
    body = body[: head.length]
    if "compress" not in head.headers:
        return body
    if head.headers["compress"] != "zlib":
        raise _malformed("Only zlib is known.")
    try:
        message = (stream := zlib.decompressobj()).decompress(body, refusals.MAX_BODY_BYTES + 1)
    except zlib.error:
        raise _malformed("The compressed message is damaged.") from None
    check_body_size(len(message))
    if not stream.eof:
        raise _malformed("The compressed message is cut short.")
    return message


def is_told_spam(head: SpamdHead) -> bool:
    """What TELL asks to be learned."""
    if not head.lists("set", "local") or head.lists("remove", "local"):
        words = "A message cannot be forgotten. Learn its right class, or use `learn --undo`."
        raise Refusal(HTTPStatus.NOT_IMPLEMENTED, words)
    if head.headers.get("message-class") not in ("spam", "ham"):
        raise _malformed("Message-class must be spam or ham.")
    return head.headers["message-class"] == "spam"


def judged(head: SpamdHead, message: bytes, judgement: Judgement) -> bytes:
    spam = f"Spam: {judgement.is_spam} ; {judgement.score:.1f} / {REQUIRED:.1f}"
    if head.command == "CHECK":
        return _answer([_OK, spam])
    if head.command in ("PROCESS", "HEADERS"):
        headers, rest = marked(message, judgement)
        body = headers + rest if head.command == "PROCESS" else headers
        return _answer([_OK, f"Content-length: {len(body)}", spam], body)
    if head.command == "SYMBOLS":
        body = judgement.symbol.encode()
    else:
        body = judgement.report.encode() if judgement.is_spam or head.command == "REPORT" else b""
    # Exim speaks version 1.2, and can read no header there but `Spam`.
    length = [f"Content-length: {len(body)}"] * (head.version >= (1, 3))
    return _answer([_OK, *length, spam], body)


def refused(refusal: Refusal) -> bytes:
    words = re.sub(r"[^ -~]", "?", str(refusal)[:200])
    return f"SPAMD/1.1 {_EXIT_CODES[refusal.status]} {words}\r\n".encode()


def _answer(lines: list[str], body: bytes = b"") -> bytes:
    return "\r\n".join([*lines, "", ""]).encode() + body


def _malformed(words: str) -> Refusal:
    return Refusal(HTTPStatus.BAD_REQUEST, words)
