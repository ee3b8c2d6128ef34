"""Which format a file is in, and the reader for it. Each reader is imported when it is needed."""

import re
import zipfile
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import polars as pl

from rosenblatt.errors import DataError
from rosenblatt.io.block import Block, Request, counting
from rosenblatt.io.sources import HEAD_BYTES, Part, Source, as_file, check_unpacked, library_errors

_READERS = {
    "csv": ("delimited", "read_delimited"),
    "excel": ("excel", "read_excel"),
    "parquet": ("frames", "read_parquet"),
    "jsonl": ("frames", "read_json"),
    "svmlight": ("svmlight", "read_svmlight"),
    "arff": ("arff", "read_arff"),
    "numpy": ("arrays", "read_numpy"),
    "mat": ("arrays", "read_mat"),
}
_SIGNATURES = {
    "parquet": rb"PAR1[\x00-\x1f]",
    "numpy": rb"\x93NUMPY",
    "mat": rb"MATLAB \d\.\d MAT-file|\x89HDF",
    "excel": rb"\xd0\xcf\x11\xe0",
}
_TEXT_SIGNATURES = {
    "arff": rb"(?i)(\s|%.*+)*+@relation\s",
    "jsonl": rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:',
    "svmlight": rb"(\s|#.*+|[-+.\d]++(?=\s*\n))*+([-+.,\deE]++[ \t]+)?(qid:\d+[ \t]+)?"
    rb"(\d+:[-+.\deE]++[ \t]*)++(#.*)?\r?(\n|\Z|(?<=.{999})\d*:?[-+]?\Z)",
}
_SUFFIXES = {".mat": "mat", ".jsonl": "jsonl", ".ndjson": "jsonl", ".svm": "svmlight"}
_SUFFIXES |= {".arff": "arff", ".libsvm": "svmlight", ".svmlight": "svmlight"}
_TABLE_SUFFIXES = (".csv", ".tsv")
# Typical ratios of size in memory to size on disk, for formats that pack their content.
_PACKING_RATIO = 8


def blocks(part: Part, request: Request) -> Iterator[Block]:
    chosen = request.options.format
    archive = part.whole() if part.head.startswith(b"PK\x03\x04") and chosen != "mail" else None
    if archive is not None:
        inside = _open_zip(part, archive)
        chosen = chosen or inside
    chosen = chosen or _format(part)
    if chosen == "mail":
        yield mail(part.path or part.whole(), request)
        return
    module, function = _READERS[chosen]
    yield from getattr(import_module(f"rosenblatt.io.{module}"), function)(part, request)


def _format(part: Part) -> str:
    for name, signature in _SIGNATURES.items():
        if re.match(signature, part.head):
            return name
    if part.suffix in _SUFFIXES:
        return _SUFFIXES[part.suffix]
    # Without a byte-order mark and NULs, ASCII looks the same in UTF-8 and UTF-16.
    text = part.head.lstrip(b"\xef\xbb\xbf\xff\xfe").replace(b"\0", b"").replace(b"\r", b"\n")
    for name, signature in _TEXT_SIGNATURES.items():
        if re.match(signature, text):
            return name
    if part.suffix not in _TABLE_SUFFIXES and _is_mail(part.path or part.head):
        return "mail"
    return "csv"


def _open_zip(part: Part, content: Path | bytes) -> str | None:
    """The format of a zip file. For a single file inside, none, and `part` becomes that file."""
    with library_errors(part.name, "a zip file"):
        archive = zipfile.ZipFile(as_file(content))
        members = [m for m in archive.infolist() if not m.is_dir() and "__MACOSX" not in m.filename]
        check_unpacked(sum(member.file_size for member in members), part.name)
        names = [member.filename for member in members]
        if any(name.startswith("xl/") or name == "content.xml" for name in names):
            return "excel"
        if all(name.endswith(".npy") for name in names):
            return "numpy"
        if _is_mail(content):
            return "mail"
        if len(members) > 1:
            raise DataError(f"{part.name} holds {len(members)} files. Unpack it, and name one.")
        part.unpack(lambda: archive.open(members[0]))
        part.suffix = Path(names[0]).suffix.lower()
        return None


def _is_mail(source: Path | bytes) -> bool:
    from rosenblatt.io.mail import is_mail

    return is_mail(source)


def is_mail_folder(source: Source, request: Request) -> bool:
    if str(source) in ("", "-") or not Path(source).is_dir():
        return False
    chosen = request.options.format
    return chosen == "mail" or (chosen is None and _is_mail(Path(source)))


def mail(source: Path | bytes, request: Request) -> Block:
    from rosenblatt.io.mail import read_mail

    table = read_mail(source, labelled=request.like is None)
    return Block(
        table.X, counting("message"), labels=table.y, notes=table.notes, row_names=table.row_names
    )


def built_in(name: str) -> Block:
    from sklearn import datasets

    data = getattr(datasets, f"load_{name.replace('-', '_')}")()
    frame = pl.DataFrame(data.data, [str(column) for column in data.feature_names], orient="row")
    classes = pl.Series("class", data.target_names[data.target])
    return Block(frame.with_columns(classes), counting(f"{name}, row"))


def estimated_size(part: Part) -> int:
    """The bytes that the part's table takes in memory, judged from its first bytes."""
    chosen = _format(part)
    if chosen == "parquet" and not part.packed:
        from rosenblatt.io.frames import parquet_shape

        return parquet_shape(part)[1]
    size = part.size
    if part.packed:
        unpacked = len(part.read(16 * HEAD_BYTES))
        size = unpacked if part.ended else size * unpacked // part.bytes_read
    if chosen == "numpy":
        return size
    if chosen in _SIGNATURES or part.head.startswith(b"PK\x03\x04"):
        return size * _PACKING_RATIO
    # A number takes 8 bytes however short its text, and other text takes its length.
    cells = len(re.findall(rb"[,;|\t\n:]|\d +(?=[-\d])", part.head))
    return int(size * max(1, 8 * cells / max(len(part.head), 1)))
