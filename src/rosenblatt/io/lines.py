"""A text file in any encoding, as UTF-8 chunks of whole lines."""

import codecs
import re
from collections.abc import Iterator

from rosenblatt import limits
from rosenblatt.errors import DataError
from rosenblatt.io.sources import HEAD_BYTES, OpenFile

# What spreadsheets and editors save in. Rarer encodings would win too many close calls.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("gb18030", "big5", "cp932", "cp949"),
)
# A table is mostly digits, which would drown the few words that tell encodings apart.
_BYTES_BEFORE, _BYTES_SEEN = 24, 100


def guess_encoding(data: bytes) -> str:
    """UTF-8 if the bytes allow it, and else what chardet makes of the place where they do not."""
    start = 0
    try:
        if b"\0" not in data[:4]:
            codecs.getincrementaldecoder("utf-8")().decode(data)
            return "utf-8"
    except UnicodeDecodeError as error:
        start = max(data.rfind(b"\n", 0, error.start) + 1, error.start - _BYTES_BEFORE)
    import chardet  # Loading its models takes longer than reading a small file.

    found = chardet.detect(
        data[start:], max_bytes=_BYTES_SEEN, include_encodings=_ENCODINGS, prefer_superset=True
    )
    return found["encoding"] or "utf-8"


class Lines:
    """Gives each byte once. The encoding is settled by the first bytes that are not ASCII."""

    def __init__(self, file: OpenFile, encoding: str | None) -> None:
        self.name = file.name
        self.encoding = encoding
        self._file = file
        self._decoder: codecs.IncrementalDecoder | None = None
        self._ended = False
        self._length = 1
        self._held = self._decoded(HEAD_BYTES).removeprefix(codecs.BOM_UTF8)
        # Old Mac files end lines with CR alone. Elsewhere a lone CR is part of a cell.
        self._mac = self._held.count(b"\r") > 2 * self._held.count(b"\n")
        self._held = self._with_newlines(self._held)

    def chunks(self, size: int) -> Iterator[tuple[bytes, float]]:
        """Each chunk with the fraction of the file behind it, which is 1 only for the last."""
        while chunk := self.take(size):
            read = self._file.bytes_read / self._file.size if self._file.size else 0
            share = min(read * (1 - len(self._held) / self._length), 0.999)
            yield chunk, 1.0 if self._ended and not self._held else share

    def notes(self) -> tuple[str, ...]:
        plain = codecs.lookup(self.encoding or "utf-8").name == "utf-8"
        return () if plain else (f"The text is in {self.encoding} (--encoding).",)

    def take(self, size: int) -> bytes:
        """About `size` bytes that end with a newline, or none at the end of the file."""
        held = self._held
        if cut := held.find(b"\n", max(size - 1, 0)) + 1:
            self._held = held[cut:]
            return held[:cut]
        pieces, length = [held] if held else [], len(held)
        while not self._ended:
            data = self._with_newlines(self._decoded(max(size - length, min(size, HEAD_BYTES), 64)))
            if cut := data.rfind(b"\n") + 1:
                self._held = data[cut:]
                return b"".join([*pieces, data[:cut]])
            pieces.append(data)
            length += len(data)
            self.check_row(length - size)
        self._held, data = b"", b"".join(pieces)
        return data if not data or data.endswith(b"\n") else data + b"\n"

    def put_back(self, data: bytes) -> None:
        self._held = data + self._held

    def check_row(self, size: int) -> None:
        if size > limits.MAX_ROW_BYTES:
            raise DataError(
                f"{self.name} has a row longer than the limit of {limits.MAX_ROW_BYTES:,} bytes. "
                "If a quotation mark is never closed, pass --quote none."
            )

    def _with_newlines(self, data: bytes) -> bytes:
        self._length += len(data)
        return re.sub(rb"\r\n?", b"\n", data) if self._mac else data

    def _decoded(self, size: int) -> bytes:
        data = self._file.read_lines(size)
        self._ended = self._file.ended
        if self._decoder is None:
            if not self.encoding and data.isascii() and b"\0" not in data[:4]:
                return data
            data += self._file.read(HEAD_BYTES)  # One byte is too little to guess from.
            self._ended = self._file.ended
            self.encoding = self.encoding or guess_encoding(data)
            self._decoder = codecs.getincrementaldecoder(self.encoding)()
        try:
            return self._decoder.decode(data, self._ended).encode()
        except UnicodeError as error:
            start = max(getattr(error, "start", 0) - 20, 0)
            raise DataError(
                f"{self.name} is not {self.encoding} text near {data[start : start + 30]!r}. "
                "Name its encoding with --encoding, or its format with --format."
            ) from None
