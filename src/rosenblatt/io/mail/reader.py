"""Mail in any of its layouts to a table with one row for each message."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, NamedTuple

import polars as pl

from rosenblatt import limits
from rosenblatt.columns.names import listed
from rosenblatt.errors import DataError
from rosenblatt.io.lines import guess_encoding
from rosenblatt.io.mail import flags, sniff
from rosenblatt.io.mail.files import READ_ERRORS, File, Place, files_in, is_collection, split_mbox
from rosenblatt.io.mail.folders import classes_of, folders_without_a_class, in_maildir, is_clutter
from rosenblatt.io.mail.message import check_size, message_text
from rosenblatt.io.mail.recognising import holds_messages
from rosenblatt.io.sources import OpenFile, opened
from rosenblatt.table import Table

_QUOTED_FROM = re.compile(rb"\n>(>*From )")
_DELETED = "it is marked as deleted"


class _Item(NamedTuple):
    """A message or a document, or with no `text`, the `fault` for which it is left out."""

    path: Place
    name: str
    text: str | None = None
    fault: str = "it is not a message"
    is_document: bool = False


def read_mail(source: Path | bytes, *, labelled: bool) -> Table:
    """A table with the column "text", and as its label the folder or mbox of each message.

    Bytes are always one message. With `labelled`, a source that has no classes is an error.
    """
    name = "standard input" if isinstance(source, bytes) else str(source)
    try:
        items, classes = _read(source)
    except READ_ERRORS as error:
        raise DataError(f"{name} cannot be read: {error}.") from None
    kept = [item for item in items if item.text is not None]
    left_out: dict[str, list[str]] = {}
    for item in items:
        if item.text is None:
            left_out.setdefault(item.fault, []).append(item.name)
    notes = [
        f"Left out {listed([*dict.fromkeys(names)])}: {fault}." for fault, names in left_out.items()
    ]
    if not kept:
        reasons = " or ".join(left_out)
        raise DataError(f"{name} has no message that can be read{reasons and ': '}{reasons}.")
    if counts := Counter(filter(None, classes)):
        notes.insert(0, f"The classes are the folders and mbox files {listed(sorted(counts))}.")
    elif labelled:
        raise DataError(
            f"The messages in {name} have no classes. Give a folder with one sub-folder or mbox "
            "file for each class, such as ham and spam."
        )
    if isinstance(source, bytes) and source.startswith(b"From ") and sniff.SEPARATOR.search(source):
        notes.append("Standard input is read as one message. Give an mbox by its path.")
    return Table(
        X=pl.DataFrame({"text": [item.text for item in kept]}),
        y=pl.Series("class", [c and _printable(c) for c in classes], pl.String) if counts else None,
        notes=tuple(notes),
        row_names=pl.Series("message", [_printable(item.name) for item in kept]),
    )


def _read(source: Path | bytes) -> tuple[list[_Item], list[str | None]]:
    """Everything in the source, and the class of each item that has text."""
    if isinstance(source, bytes):
        return [_message(Place.of("-"), "-", source)], []
    if not is_collection(source):
        with opened(source) as file:
            head = file.read(sniff.HEAD_BYTES)
            return [*_messages(Place.of(source.name), head, file, alone=True)], []
    files = (file for file in files_in(source) if not is_clutter(file.path))
    # An archive's order is arbitrary. The sort is stable, so an mbox keeps its own.
    items = sorted(chain.from_iterable(map(_items, files)), key=_order)
    # Deleted messages count, since it takes several to tell an mbox from a message.
    rows = [n for n, item in enumerate(items) if item.text is not None or item.fault == _DELETED]
    names = classes_of([items[row].path for row in rows], packed=not source.is_dir())
    classes = dict(zip(rows, names, strict=True))
    mail = {name for row, name in classes.items() if name and not items[row].is_document}
    unsorted, has_classes = folders_without_a_class(mail), any(names)
    for row, name in classes.items():
        item = items[row]
        if name in unsorted:
            items[row] = _Item(item.path, str(name), fault="such folders are no class of mail")
        elif name is None and item.is_document and has_classes:
            items[row] = item._replace(text=None)  # It describes the class folders beside it.
    return items, [name for row, name in classes.items() if items[row].text is not None]


def _order(item: _Item) -> tuple[str, ...]:
    return *item.path.folders, item.path.name


def _items(file: File) -> Iterator[_Item]:
    path, name = file.path, str(file.path)
    with file.open() as stream:
        head = stream.read(sniff.HEAD_BYTES)
        if in_maildir(path) and flags.is_deleted_in_maildir(path.name):
            yield _Item(path, name, fault=_DELETED)
        elif path.suffix == ".emlx":
            raw = _whole(head, stream)
            yield (
                _Item(path, name, fault=_DELETED)
                if flags.is_deleted_in_emlx(raw)
                else _message(path, name, raw)
            )
        elif holds_messages(path, head):
            yield from _messages(path, head, stream)
        elif sniff.is_binary(head) or path.suffix in sniff.TABLE_SUFFIXES:
            yield _Item(path, name)
        else:
            yield _document(path, _whole(head, stream))


def _messages(
    path: Place, head: bytes, rest: IO[bytes] | OpenFile, alone: bool = False
) -> Iterator[_Item]:
    """The messages of a file, one or an mbox. A message given `alone` is read even if deleted."""
    if not head and path.suffix in sniff.MBOX_SUFFIXES:
        return
    start = head.removeprefix(codecs.BOM_UTF8).lstrip()
    if path.suffix == ".eml" or in_maildir(path) or not start.startswith(b"From "):
        yield _message(path, str(path), _whole(head, rest))
        return
    # Old Mac programs end lines with CR alone.
    ends = bytes.maketrans(b"\r", b"\n") if b"\n" not in start else None
    raws = split_mbox(start.translate(ends), lambda size: rest.read(size).translate(ends))
    first = list(islice(raws, 2))
    for number, raw in enumerate(chain(first, raws), 1):
        name = f"{path}#{number}" if len(first) > 1 else str(path)
        if flags.is_deleted_in_mbox(raw) and (len(first) > 1 or not alone):
            yield _Item(path, name, fault=_DELETED)
        else:  # An mbox quotes each line of a body that could be taken for a separator.
            yield _message(path, name, _QUOTED_FROM.sub(rb"\n\1", raw))


def _whole(head: bytes, rest: IO[bytes] | OpenFile) -> bytes:
    """Up to a little past the limit. Asking for that much is slow, even where there is no more."""
    return head if len(head) < sniff.HEAD_BYTES else head + rest.read(limits.MAX_MESSAGE_BYTES)


def _message(path: Place, name: str, raw: bytes) -> _Item:
    try:
        return _Item(path, name, message_text(raw))
    except DataError as error:
        return _Item(path, name, fault=str(error))


def _document(path: Place, raw: bytes) -> _Item:
    try:
        check_size(len(raw))
    except DataError as error:
        return _Item(path, str(path), fault=str(error))
    text = raw.decode(guess_encoding(raw), "replace").removeprefix("\ufeff")
    return _Item(path, str(path), _printable(text), is_document=True)


def _printable(text: str) -> str:
    """Without the lone surrogates that stand for the odd bytes of a file's name."""
    return text.encode("utf-8", "replace").decode()
