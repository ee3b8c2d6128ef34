"""The files of a folder or an archive, and the messages of an mbox, read one at a time."""

import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from rosenblatt import limits
from rosenblatt.io.mail.sniff import HEAD_BYTES, LONGEST_SEPARATOR, SEPARATOR
from rosenblatt.io.sources import check_unpacked

# The zip module raises RuntimeError for a password or an unknown method.
READ_ERRORS = (
    OSError,
    EOFError,
    RuntimeError,
    UnicodeError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
)
_CHUNK_BYTES = 2**20


class Place(NamedTuple):
    """A file's path inside its source. `pathlib` would take longer than reading the message."""

    folders: tuple[str, ...]
    name: str
    suffix: str

    @classmethod
    def of(cls, name: str, folders: tuple[str, ...] = ()) -> "Place":
        stem, _, suffix = name.rpartition(".")
        return cls(folders, name, f".{suffix.lower()}" if stem and suffix else "")

    @classmethod
    def in_archive(cls, member: str) -> "Place":
        path = PurePosixPath(member.lstrip("/"))
        return cls.of(path.name, path.parent.parts)

    def __str__(self) -> str:
        return "/".join([*self.folders, self.name])


class File(NamedTuple):
    """`size` is what a file of an archive unpacks to, and is 0 in a folder."""

    path: Place
    size: int
    open: Callable[[], IO[bytes]]


def is_collection(source: Path) -> bool:
    return source.is_dir() or tarfile.is_tarfile(source) or zipfile.is_zipfile(source)


def files_in(source: Path) -> Iterator[File]:
    """Every regular file of a folder or an archive. Read each before asking for the next."""
    if source.is_dir():
        yield from _folder_files(source)
        return
    unpacked = 0
    for file in _tar_files(source) if tarfile.is_tarfile(source) else _zip_files(source):
        unpacked += file.size
        check_unpacked(unpacked, str(source))
        yield file


def split_mbox(head: bytes, read: Callable[[int], bytes]) -> Iterator[bytes]:
    """The messages of an mbox that begins with `head`. One past the size limit is cut short."""
    buffer, searched = bytearray(head), 0
    while True:
        while match := SEPARATOR.search(buffer, searched):
            end = match.start() + 1
            yield bytes(buffer[:end])
            del buffer[:end]
            searched = 0
        if not (chunk := read(_CHUNK_BYTES)):
            yield bytes(buffer)
            return
        del buffer[limits.MAX_MESSAGE_BYTES + 1 : -LONGEST_SEPARATOR]
        searched = max(0, len(buffer) - LONGEST_SEPARATOR)
        buffer += chunk


def _folder_files(root: Path) -> Iterator[File]:
    visited = set()  # Class folders may be links, and links may loop.
    for folder, subfolders, names in os.walk(root, followlinks=True, onerror=_raise):
        if (real := os.path.realpath(folder)) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders.sort()
        inside = Path(folder).relative_to(root).parts
        for name in sorted(names):
            if os.path.isfile(path := f"{folder}{os.sep}{name}"):
                yield File(Place.of(name, inside), 0, partial(_open, path))


def _open(path: str) -> IO[bytes]:
    return open(path, "rb", HEAD_BYTES)  # Given its buffer's size, it asks the system less.


def _raise(error: OSError) -> None:
    raise error


def _tar_files(source: Path) -> Iterator[File]:
    with tarfile.open(source) as archive:
        for member in archive:
            if member.isfile():
                opener = partial(archive.extractfile, member)
                yield File(Place.in_archive(member.name), member.size, opener)  # type: ignore[arg-type]
        # The tar module takes a damaged header for the end. A true end is a little padding, and
        # reading past it also tests a compressed stream's checksum.
        padding = archive.fileobj.read(_CHUNK_BYTES)
        if not padding or any(padding):
            raise tarfile.ReadError("it is damaged or cut short")


def _zip_files(source: Path) -> Iterator[File]:
    with zipfile.ZipFile(source) as archive:
        for member in archive.infolist():
            if not member.is_dir():
                path = Place.in_archive(member.filename)
                yield File(path, member.file_size, partial(archive.open, member))
