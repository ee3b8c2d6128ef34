"""Which format a file is in, and the reader for it. Each reader is imported when it is needed."""

import re
import zipfile
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from rosenblatt.errors import DataError
from rosenblatt.io.block import RawBlock, Request, counting
from rosenblatt.io.sources import (
    HEAD_BYTES,
    Location,
    OpenFile,
    as_file,
    check_unpacked,
    library_errors,
)

_READERS = {
    "csv": ("delimited.reader", "read_delimited"),
    "excel": ("excel", "read_excel"),
    "parquet": ("parquet", "read_parquet"),
    "jsonl": ("json_rows", "read_json"),
    "svmlight": ("svmlight", "read_svmlight"),
    "fasttext": ("fasttext", "read_fasttext"),
    "arff": ("arff", "read_arff"),
    "numpy": ("npy", "read_numpy"),
    "mat": ("matlab", "read_mat"),
}
_SIGNATURES = {
    "parquet": rb"PAR1[\x00-\x1f]",
    "numpy": rb"\x93NUMPY",
    "mat": rb"MATLAB \d\.\d MAT-file|\x89HDF",
    "excel": rb"\xd0\xcf\x11\xe0",
}
_TEXT_SIGNATURES = {
    "arff": rb"(?i)(\s|%.*+)*+@relation\s",
    "jsonl": rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*\[\s*[-\d"tfn]',
    "svmlight": rb"(\s|#.*+|[-+.\d]++(?=\s*\n))*+([-+.,\deE]++[ \t]+)?(qid:\d+[ \t]+)?"
    rb"(\d+:[-+.\deE]++[ \t]*)++(#.*)?\r?(\n|\Z|(?<=.{999})\d*:?[-+]?\Z)",
}
_FASTTEXT = rb"\s*+(.*[ \t])?__label__[^\s,;]+(\s|\Z)"
_SUFFIXES = {".mat": "mat", ".json": "jsonl", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_SUFFIXES |= {".arff": "arff", ".svm": "svmlight", ".libsvm": "svmlight", ".svmlight": "svmlight"}
_TABLE_SUFFIXES = (".csv", ".tsv")
# Typical ratios of size in memory to size on disk, for formats that pack their content.
_PACKING_RATIO = 8


def blocks(file: OpenFile, request: Request) -> Iterator[RawBlock]:
    chosen = request.options.format
    archive = file.whole() if file.head.startswith(b"PK\x03\x04") and chosen != "mail" else None
    if archive is not None:
        inside = _open_zip(file, archive)
        chosen = chosen or inside
    chosen = chosen or _format(file)
    if chosen == "mail":
        yield mail(file.path or file.whole(), request)
        return
    module, function = _READERS[chosen]
    yield from getattr(import_module(f"rosenblatt.io.{module}"), function)(file, request)


def _format(file: OpenFile) -> str:
    for name, signature in _SIGNATURES.items():
        if re.match(signature, file.head):
            return name
    if file.suffix in _SUFFIXES:
        return _SUFFIXES[file.suffix]
    # Without a byte-order mark and NULs, ASCII looks the same in UTF-8 and UTF-16.
    text = file.head.lstrip(b"\xef\xbb\xbf\xff\xfe").replace(b"\0", b"").replace(b"\r", b"\n")
    text = text.replace("\N{NO-BREAK SPACE}".encode(), b" ")
    for name, signature in _TEXT_SIGNATURES.items():
        if re.match(signature, text):
            return name
    if file.suffix in _TABLE_SUFFIXES:
        return "csv"
    if re.match(_FASTTEXT, text):
        return "fasttext"
    return "mail" if _is_mail(file.path or file.head) else "csv"


def _open_zip(file: OpenFile, content: Path | bytes) -> str | None:
    """The format of a zip file. For a single file inside, none, and `file` becomes that file."""
    with library_errors(file.name, "a zip file"):
        archive = zipfile.ZipFile(as_file(content))
        members = [m for m in archive.infolist() if not m.is_dir() and "__MACOSX" not in m.filename]
        check_unpacked(sum(member.file_size for member in members), file.name)
        names = [member.filename for member in members]
        if any(name.startswith("xl/") or name == "content.xml" for name in names):
            return "excel"
        if all(name.endswith(".npy") for name in names):
            return "numpy"
        if _is_mail(content):
            return "mail"
        if len(members) > 1:
            raise DataError(f"{file.name} holds {len(members)} files. Unpack it, and name one.")
        file.unpack(lambda: archive.open(members[0]))
        file.suffix = Path(names[0]).suffix.lower()
        return None


def _is_mail(source: Path | bytes) -> bool:
    from rosenblatt.io.mail import is_mail

    return is_mail(source)


def is_mail_folder(source: Location, request: Request) -> bool:
    if str(source) in ("", "-") or not Path(source).is_dir():
        return False
    chosen = request.options.format
    return chosen == "mail" or (chosen is None and _is_mail(Path(source)))


def mail(source: Path | bytes, request: Request) -> RawBlock:
    from rosenblatt.io.mail import read_mail

    table = read_mail(source, labelled=request.like is None)
    return RawBlock(
        table.X,
        counting("the mail", "message"),
        labels=table.y,
        notes=table.notes,
        row_names=table.row_names,
    )


def estimated_size(file: OpenFile) -> int:
    """The bytes that the file's table takes in memory, judged from its first bytes."""
    chosen = _format(file)
    if chosen == "parquet" and not file.packed:
        from rosenblatt.io.parquet import parquet_shape

        return parquet_shape(file)[1]
    size = file.size
    if file.packed:
        unpacked = len(file.read(16 * HEAD_BYTES))
        size = unpacked if file.ended else size * unpacked // file.bytes_read
    if chosen == "numpy":
        return size
    if chosen in _SIGNATURES or file.head.startswith(b"PK\x03\x04"):
        return size * _PACKING_RATIO
    return int(size * text_expansion(file))


def text_expansion(file: OpenFile) -> float:
    """The bytes in memory for a byte of text. A number takes 8 however short it is."""
    cells = len(re.findall(rb"[,;|\t\n:]|\d +(?=[-\d])", file.head))
    return max(1, 8 * cells / max(len(file.head), 1))
