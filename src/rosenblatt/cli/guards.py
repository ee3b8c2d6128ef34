"""Refusing to write over a file that is not an earlier output of the same kind."""

import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path

from rosenblatt.cli.output_paths import check_outputs
from rosenblatt.errors import DataError
from rosenblatt.io.reader import parts, read_blocks
from rosenblatt.model_file.archive import is_archive

# How our SQL begins, and ONNX's version and then its producer's name.
_EXPORT = re.compile(rb'SELECT "prediction".*?\nWITH rosenblatt_|\x08.\x12\nrosenblatt', re.S)


def guard_inputs(outputs: list[Path | None], *sources: str | Path | None) -> None:
    if wanted := [output for output in outputs if output]:
        named = [str(source) for source in sources if source]
        piped = [sys.stdin.fileno()] if "-" in named else []
        check_outputs(wanted, [*chain.from_iterable(map(_files_of, named)), *piped])


def _files_of(source: str) -> Iterable[str | Path]:
    """Of a folder, the hidden ones too, since mail is kept in those."""
    if not os.path.isdir(source):
        return parts(source)
    walk = os.walk(source)
    paths = (os.path.join(folder, name) for folder, _, names in walk for name in names)
    return filter(os.path.exists, paths)


def guard_model(output: Path | None) -> None:
    """A model replaces only a model."""
    if output and _has_content(output) and not is_archive(output):
        raise _refusal(
            output, "looks like a data file" if _holds_rows(output) else "is not a model"
        )


def guard_text(output: Path | None, *openings: bytes) -> None:
    """Text replaces neither a model nor data, unless that starts with one of the `openings`."""
    if not (output and _has_content(output)):
        return
    with open(output, "rb") as stream:
        head = stream.read(1_024).removeprefix(b"\xef\xbb\xbf")
    if is_archive(output):
        raise _refusal(output, "is a model")
    if not head.lower().startswith((*map(bytes.lower, openings),)) and (
        b"\0" in head or _holds_rows(output)
    ):
        raise _refusal(output, "looks like a data file")


def guard_export(output: Path) -> None:
    """An export replaces only an export, since a file of SQL may be a database's only copy."""
    if _has_content(output):
        with open(output, "rb") as stream:
            if not _EXPORT.match(stream.read(2**16)):
                raise _refusal(output, "is not an earlier export")


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _holds_rows(path: Path) -> bool:
    with suppress(DataError):
        return next(read_blocks(path, block_bytes=2**16), None) is not None
    with open(path, "rb") as stream:  # Rows that need a flag to be read are data all the same.
        return stream.read(2**16).count(b"\n") > 2


def _refusal(path: Path, reason: str) -> DataError:
    return DataError(f"{path} {reason}, so it is not overwritten. Remove it, or write elsewhere.")
