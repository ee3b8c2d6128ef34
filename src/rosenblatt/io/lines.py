"""A text file in any encoding, as UTF-8 chunks of whole lines."""

import codecs
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import polars as pl

from rosenblatt import limits
from rosenblatt.errors import DataError
from rosenblatt.io.sources import HEAD_BYTES, Part

# A few accents fit several Latin code pages about equally, and this one is far the commonest.
_PRIOR: dict[str | None, float] = {"Windows-1252": 0.02}


def guess_encoding(data: bytes) -> str:
    """The encoding of bytes that are not plain ASCII."""
    if b"\0" not in data[:4]:
        try:
            codecs.getincrementaldecoder("utf-8")().decode(data)
            return "utf-8"
        except UnicodeDecodeError:
            pass
    import chardet  # Loading its models takes longer than reading a small file.

    if b"\0" not in data[:HEAD_BYTES]:
        # Only these lines tell encodings apart, and they may come late.
        data = b"\n".join(line for line in data.split(b"\n") if not line.isascii())
    found = chardet.detect_all(
        data,
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
    )
    best = max(found, key=lambda guess: guess["confidence"] + _PRIOR.get(guess["encoding"], 0))
    return best["encoding"] or "utf-8"


class Lines:
    """Gives each byte once. The encoding is settled by the first bytes that are not ASCII."""

    def __init__(self, part: Part, encoding: str | None) -> None:
        self.name = part.name
        self.encoding = encoding
        self._part = part
        self._decoder: codecs.IncrementalDecoder | None = None
        self._ended = False
        self._length = 1
        self._held = self._decoded(HEAD_BYTES).removeprefix(codecs.BOM_UTF8)
        # Old Mac files end lines with CR alone. Elsewhere a lone CR is part of a cell.
        self._mac = self._held.count(b"\r") > 2 * self._held.count(b"\n")
        self._held = self._with_newlines(self._held)

    def chunks(self, size: int) -> Iterator[tuple[bytes, float]]:
        """Each chunk with the fraction of the file behind it, which is 1 only for the last."""

        def following() -> tuple[bytes, float]:
            chunk = self.take(size)
            if self._ended and not self._held:
                return chunk, 1.0
            read = self._part.bytes_read / self._part.size if self._part.size else 0
            return chunk, min(read * (1 - len(self._held) / self._length), 0.999)

        # A thread reads ahead where that pays, but not from a pipe, where it might wait for ever.
        threaded = self._part.size and (self._part.packed or pl.thread_pool_size() > 2)
        with ThreadPoolExecutor(1) as pool:
            chunk, share = following()
            while chunk:
                ahead = pool.submit(following) if threaded and share < 1 else None
                yield chunk, share
                chunk, share = ahead.result() if ahead else following()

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
        data = self._part.read_lines(size)
        self._ended = self._part.ended
        if self._decoder is None:
            if not self.encoding and data.isascii() and b"\0" not in data[:4]:
                return data
            data += self._part.read(HEAD_BYTES)  # One byte is too little to guess from.
            self._ended = self._part.ended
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
