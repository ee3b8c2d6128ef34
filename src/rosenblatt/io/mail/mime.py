"""A message's tree of parts.

They are those that the standard library's parser finds, also in faulty mail. That goes through
every line in Python, so here it only reads parameters and decodes bodies.
"""

import re
from collections.abc import Iterable, Iterator
from email.message import Message
from itertools import count

from rosenblatt import limits
from rosenblatt.errors import DataError
from rosenblatt.io.mail.headers import RAW, read_head

Span = tuple[int, int]
_TYPE, _ENCODING = f"\n{RAW}content-type: ", f"\n{RAW}content-transfer-encoding: "
_NOT_ENCODED = ("", "7bit", "8bit")
_WORD = re.compile(r"[\w-]+", re.A)
_LOST_SEMICOLON = re.compile(r"\s*+([\w-]++/[\w.+-]++)\s++(?=\w+=)", re.A)
_AFTER_BOUNDARY = re.compile(rb"(--)?[ \t]*+([^\r\n]*+)(?:\r\n?|\n)?")
_BLOCK = re.compile(rb"(?:[^\r\n]++(?:\r\n?|\n|\Z))++")


class MimePart:
    """A message or one of its parts, in raw[start:stop]. `head` is as `read_head` gives it.

    All the parts of a message draw on the same `numbers`. `kind` is the type if none is declared.
    """

    __slots__ = "_body", "_raw", "content_type", "head", "is_broken", "kind", "parts"

    def __init__(
        self,
        raw: bytes,
        span: Span | None = None,
        numbers: Iterator[int] | None = None,
        depth: int = 0,
        kind: str = "text/plain",
    ) -> None:
        start, stop = span or (0, len(raw))
        head, start, self.is_broken = read_head(raw, start, stop)
        self._raw, self._body, self.head = raw, (start, stop), str(head, "latin-1")
        self.content_type, self.parts = "", list[MimePart]()
        if (declared := self._first(_TYPE)) is not None:
            self.content_type = strict_type(declared)
            kind = self.content_type.partition(";")[0].strip().lower()
        self.kind = kind if kind.count("/") == 1 else "text/plain"
        if self.kind.startswith(("multipart/", "message/")):
            self._find_parts(numbers or count(1), depth + 1)

    def walk(self) -> Iterator["MimePart"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def payload(self) -> bytes:
        """The body, out of its transfer encoding."""
        body = self._raw[self._body[0] : self._body[1]]
        if (encoding := strict_encoding(self._first(_ENCODING) or "")) in _NOT_ENCODED:
            return body
        message = Message()
        message["content-transfer-encoding"] = encoding
        message.set_payload(body)
        return message.get_payload(decode=True)  # type: ignore[return-value]

    def _first(self, start_of_line: str) -> str | None:
        _, found, rest = self.head.partition(start_of_line)
        return rest.partition("\n")[0] if found else None

    def _find_parts(self, numbers: Iterator[int], depth: int) -> None:
        spans: Iterable[Span] = [self._body]
        if self.kind == "message/delivery-status":  # Blocks of headers.
            spans = (block.span() for block in _BLOCK.finditer(self._raw, *self._body))
        elif self.kind.startswith("multipart/"):
            spans = self._between_boundaries()
        kind = "message/rfc822" if self.kind == "multipart/digest" else "text/plain"
        for span in spans:
            if depth > limits.MAX_MIME_DEPTH:
                raise DataError(f"the message's parts nest more than {limits.MAX_MIME_DEPTH} deep")
            if next(numbers) > limits.MAX_MIME_PARTS:
                raise DataError(f"the message has more than {limits.MAX_MIME_PARTS:,} parts")
            self.parts.append(MimePart(self._raw, span, numbers, depth, kind))

    def _between_boundaries(self) -> Iterator[Span]:
        raw, (at, stop), start = self._raw, self._body, None
        if (mark := _boundary_mark(self.content_type)) is None:
            return
        while (found := raw.find(mark, at, stop)) >= 0:
            rest = _AFTER_BOUNDARY.match(raw, found + len(mark), stop)
            assert rest
            at = rest.end()
            if rest[2] or raw[found - 1] not in b"\r\n":
                continue
            if found != start and rest[1]:  # The closing boundary.
                stop = found
                break
            if start is not None and found != start:
                yield _without_last_newline(raw, start, found)
            start = at
        if start is None:
            self._body = self._body[0], stop
        else:
            yield _without_last_newline(raw, start, stop)


def strict_type(value: str) -> str:
    return f"{lost[1]}; {value[lost.end() :]}" if (lost := _LOST_SEMICOLON.match(value)) else value


def strict_encoding(value: str) -> str:
    return word[0] if (word := _WORD.search(value)) else ""


def _boundary_mark(content_type: str) -> bytes | None:
    message = Message()
    message["content-type"] = content_type
    try:
        boundary = message.get_boundary()
        return None if boundary is None else f"--{boundary}".encode("latin-1")
    except (TypeError, ValueError):  # Parameters in a broken form of RFC 2231.
        return None


def _without_last_newline(raw: bytes, start: int, stop: int) -> Span:
    """That belongs to the boundary."""
    stop -= raw.endswith(b"\n", start, stop)
    return start, stop - raw.endswith(b"\r", start, stop)
