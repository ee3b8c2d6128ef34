"""A zip of one JSON document and its raw arrays. No pickle, and no rounding."""

from __future__ import annotations

import json
import math
import re
import zipfile
from collections.abc import Callable
from datetime import date, timedelta
from io import BytesIO
from typing import Any, TypeVar

import numpy as np

from rosenblatt.atomic import PathLike
from rosenblatt.document import Node, require
from rosenblatt.errors import ModelFileError
from rosenblatt.limits import MAX_MODEL_JSON_BYTES, MAX_UNPACKED_MODEL_BYTES

T = TypeVar("T")
FORMAT_VERSION = 2
DOCUMENT = "rosenblatt.json"
# Floats hardly compress, so only what is short or is text is worth the time.
_COMPRESSED_BYTES = 2**15
_DTYPE = re.compile(r"[<|]([biufU]\d+|[Mm]8\[\w+\])")
_MOSTLY_ZEROS = 1_024


def is_archive(path: PathLike) -> bool:
    """Whether a file begins as ours do, even if it is damaged further on."""
    with open(path, "rb") as stream:
        return _looks_ours(stream.read(64))


def _looks_ours(data: bytes) -> bool:
    return data.startswith(b"PK") and DOCUMENT.encode() in data[:64]


def packed(document: dict[str, object]) -> bytes:
    blobs: list[bytes] = []

    def plain(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, date | timedelta):  # A label, for which JSON has no type.
            value = np.array(value, "m8" if isinstance(value, timedelta) else "M8")
        if isinstance(value, np.ndarray):
            return _array_node(value, blobs)
        raise ModelFileError(f"A model file cannot hold a {type(value).__name__}.")

    text = json.dumps(
        {"format_version": FORMAT_VERSION, **document}, default=plain, allow_nan=False
    ).encode()
    if len(text) > MAX_MODEL_JSON_BYTES or sum(map(len, blobs)) > MAX_UNPACKED_MODEL_BYTES:
        raise _too_large()
    members = {DOCUMENT: text, **{f"arrays/{n}": blob for n, blob in enumerate(blobs)}}
    with zipfile.ZipFile(stream := BytesIO(), "w") as archive:
        for name, data in members.items():
            deflated = name == DOCUMENT or len(data) < _COMPRESSED_BYTES
            # A ZipInfo has a fixed date, so equal models give equal files.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED * deflated, 1)
    return stream.getvalue()


def _array_node(array: np.ndarray, blobs: list[bytes]) -> dict[str, object]:
    values = array.astype(array.dtype.newbyteorder("<"), copy=False).ravel()
    node: dict[str, object] = {
        "type": "array",
        "dtype": values.dtype.str,
        "shape": list(array.shape),
    }
    if not _DTYPE.fullmatch(values.dtype.str):
        raise ModelFileError(f"A model file cannot hold values of type {array.dtype}.")
    if values.dtype.kind == "f" and len(values) > _MOSTLY_ZEROS:
        filled = values != 0
        if np.count_nonzero(filled) < len(values) / 2:
            node["mask"], values = len(blobs), values[filled]
            blobs.append(np.packbits(filled).tobytes())
    blobs.append(values.tobytes())
    return {**node, "data": len(blobs) - 1}


def unpacked(data: bytes, path: PathLike, build: Callable[[Node], T]) -> T:
    """`build(document)`. Whatever is wrong with the file, the error is a `ModelFileError`."""
    try:
        with zipfile.ZipFile(BytesIO(data)) as archive:
            document = _Reader(archive).document()
        if (version := document.get("format_version", int)) > FORMAT_VERSION:
            raise too_new(f"{path} has format version {version}")
        require(version, "there is no format version 0")
        return build(document)
    except ModelFileError:
        raise
    except Exception as error:  # A damaged file can fail in any way at any step.
        if not _looks_ours(data):
            raise ModelFileError(f"{path} is not a Rosenblatt model.") from error
        raise ModelFileError(f"{path} is truncated or corrupt ({error!s:.100}).") from error


class _Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive, self.room = archive, MAX_UNPACKED_MODEL_BYTES

    def document(self) -> Node:
        if (
            self.archive.getinfo(DOCUMENT).file_size > MAX_MODEL_JSON_BYTES
            or sum(info.file_size for info in self.archive.infolist()) > self.room
        ):
            raise _too_large()
        return Node(json.loads(self._member(DOCUMENT), object_hook=self._object))

    def _member(self, name: str) -> bytes:
        with self.archive.open(name) as stream:  # Unpack no more than the size that was checked.
            return stream.read(self.archive.getinfo(name).file_size + 1)

    def _object(self, fields: dict[str, Any]) -> object:
        if fields.get("type") != "array":
            return fields
        shape = Node(fields).items("shape", int)
        require(
            _DTYPE.fullmatch(fields["dtype"]) and min(shape, default=0) >= 0,
            "an array is malformed",
        )
        dtype, size = np.dtype(fields["dtype"]), math.prod(shape)
        self.room -= size * dtype.itemsize
        if self.room < 0:
            raise _too_large()
        values = np.frombuffer(self._member(f"arrays/{fields['data']}"), dtype)
        values = values.astype(dtype.newbyteorder("="))
        if "mask" in fields:
            mask = np.frombuffer(self._member(f"arrays/{fields['mask']}"), np.uint8)
            require(len(mask) == -(-size // 8), "an array's mask has the wrong size")
            places = np.flatnonzero(np.unpackbits(mask, count=size).view(bool))
            values, filled = np.zeros(size, values.dtype), values
            values[places] = filled.reshape(len(places))
        return values.item() if dtype.kind in "mM" and not shape else values.reshape(shape)


def too_new(what: str) -> ModelFileError:
    return ModelFileError(
        f"{what}, which is newer than this release. Upgrade Rosenblatt to open it."
    )


def _too_large() -> ModelFileError:
    return ModelFileError(
        f"The model is past the limit of {MAX_UNPACKED_MODEL_BYTES >> 30} GiB unpacked."
    )
