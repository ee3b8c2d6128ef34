"""The files that a source names, and their bytes once unpacked."""

import bz2
import glob
import gzip
import io
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from polars.exceptions import PanicException

from rosenblatt import limits
from rosenblatt.errors import DataError

Location = str | os.PathLike[str]
ByteStream = IO[bytes] | io.BufferedIOBase

BUILT_IN = ("iris", "wine", "breast-cancer", "digits")
HEAD_BYTES = 2**16
_PACKINGS: dict[bytes, Callable[..., ByteStream]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_PACKED_SUFFIXES = (".gz", ".bz2", ".xz")
_BROKEN_PACKING = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def is_built_in(source: Location) -> bool:
    return os.fspath(source) in BUILT_IN and not Path(source).is_file()


def is_pipe(source: Location) -> bool:
    """Whether it can be read only once, and may keep its reader waiting."""
    path = Path(source)
    return os.fspath(source) == "-" or (path.exists() and not (path.is_file() or path.is_dir()))


def parts(source: Location) -> list[Path]:
    """The files that a path, folder or glob names, in order; none for "-" and built-in names."""
    text = os.fspath(source)
    if text == "-" or is_built_in(text):
        return []
    if re.match(r"[a-zA-Z][\w+.-]+://", text):
        raise DataError(f"{text} is a URL. Download the file, and give its path.")
    path = Path(os.path.expanduser(text))
    if text and path.exists() and not path.is_dir():
        return [path]
    if text and path.is_dir():
        # Spark and Dask leave files such as _SUCCESS and .crc beside the parts.
        inside = (file.relative_to(path) for file in path.rglob("*"))
        found = [path / file for file in inside if all(n[0] not in "._" for n in file.parts)]
    elif re.search(r"[*?[]", text):
        found = [Path(name) for name in glob.glob(str(path), recursive=True)]
    else:
        raise DataError(f"There is no file {text!r}. Built-in data sets: {', '.join(BUILT_IN)}.")
    files = sorted(filter(Path.is_file, found), key=_natural_order)
    if not files:
        raise DataError(f"No files were found in {text!r}.")
    return files


def _natural_order(path: Path) -> tuple[str, Path]:
    """Part 2 comes before part 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.as_posix()), path


def check_unpacked(size: int, name: str) -> None:
    if size > limits.MAX_UNPACKED_DATA_BYTES:
        limit = limits.MAX_UNPACKED_DATA_BYTES
        raise DataError(f"{name} unpacks to more than the limit of {limit:,} bytes.")


class _Rewound(io.BufferedIOBase):
    """A stream whose first bytes can be looked at before they are read, even from a pipe."""

    def __init__(self, stream: ByteStream) -> None:
        self._stream = stream
        self.head = self._pending = self._stream.read(HEAD_BYTES)
        self.position = 0

    def ended(self) -> bool:
        if not self._pending and hasattr(self._stream, "peek"):
            return not self._stream.peek(1)
        self._pending = self._pending or self._stream.read(1)
        return not self._pending

    def to_line_end(self, size: int) -> int:
        """`size`, stretched to a newline if the stream can look ahead."""
        if self._pending or not isinstance(self._stream, io.BufferedReader):
            return size
        if not self._stream.seekable():
            return size
        start = self._stream.tell()
        self._stream.seek(start + size)
        size += len(self._stream.readline(limits.MAX_ROW_BYTES))
        self._stream.seek(start)
        return size

    def read(self, size: int | None = -1) -> bytes:
        size = HEAD_BYTES if size is None or size < 0 else size
        data, self._pending = self._pending[:size], self._pending[size:]
        data += self._stream.read(size - len(data))
        self.position += len(data)
        return data


class OpenFile:
    """One open file, or standard input. `head` and `read` give unpacked bytes."""

    def __init__(self, path: Path | None, stream: IO[bytes]) -> None:
        self.name = "standard input" if path is None else str(path)
        # A named pipe can be read only once, so other readers may not open it by its path.
        self.path = path if path and path.is_file() else None
        inner = path.with_suffix("") if path and path.suffix.lower() in _PACKED_SUFFIXES else path
        self.suffix = inner.suffix.lower() if inner else ""
        self.size = self.path.stat().st_size if self.path else 0
        self._raw = self._stream = _Rewound(stream)
        self._content: bytes | None = None
        self.packed = False
        for magic, unpack in _PACKINGS.items():
            if re.match(magic, self._raw.head):
                self.unpack(partial(unpack, self._raw))

    def unpack(self, opener: Callable[[], ByteStream]) -> None:
        """Go on with the bytes of the stream that `opener` gives."""
        self.packed, self._content = True, None
        with self._clear_errors():
            self._stream = _Rewound(opener())

    @property
    def head(self) -> bytes:
        return self._stream.head

    @property
    def bytes_read(self) -> int:
        """How far reading has come in the file as it is stored."""
        return self._raw.position

    @property
    def ended(self) -> bool:
        with self._clear_errors():
            return self._stream.ended()

    def read(self, size: int) -> bytes:
        with self._clear_errors():
            data = self._stream.read(size)
        if self.packed:
            check_unpacked(self._stream.position, self.name)
        return data

    def read_lines(self, size: int) -> bytes:
        """Like `read`, but up to a newline where that is cheap, which spares the caller a copy."""
        return self.read(self._stream.to_line_end(size))

    def whole(self) -> Path | bytes:
        """All of the content, for formats that are not read from front to back."""
        if self.path and not self.packed:
            return self.path
        if self._content is None:
            self._content = b"".join(iter(lambda: self.read(2**24), b""))
        return self._content

    @contextmanager
    def _clear_errors(self) -> Iterator[None]:
        try:
            yield
        except _BROKEN_PACKING as error:
            raise DataError(f"{self.name} is damaged or cut short: {error}.") from None


@contextmanager
def opened(path: Path | None) -> Iterator[OpenFile]:
    """Open a file, or standard input for None."""
    with ExitStack() as stack:
        try:
            stream = sys.stdin.buffer if path is None else stack.enter_context(path.open("rb"))
        except OSError as error:
            raise DataError(f"{path} cannot be opened: {error.strerror}.") from None
        yield OpenFile(path, stream)


@contextmanager
def library_errors(name: str, format_name: str) -> Iterator[None]:
    """Libraries raise errors of every type on a damaged file."""
    try:
        yield
    except DataError:
        raise
    except (Exception, PanicException) as error:
        reason = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise DataError(f"{name} cannot be read as {format_name}: {reason}") from None


def as_file(content: Path | bytes) -> Path | io.BytesIO:
    return io.BytesIO(content) if isinstance(content, bytes) else content
