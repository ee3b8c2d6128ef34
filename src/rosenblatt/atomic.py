"""Writing a file so that a kill or a full disk leaves the previous one whole."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

PathLike = str | os.PathLike[str]

# Windows refuses to replace a file while a reader has it open, which is never for long.
_TRIES = 100 if os.name == "nt" else 1
_PAUSE_SECONDS = 0.05


@contextmanager
def replacing(path: PathLike, like: Path | None = None) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` only if the body succeeds.

    It keeps the owner and permissions of the old one, or takes those of `like`.
    """
    if Path(path).exists() and not Path(path).is_file():  # A pipe or device cannot be replaced.
        with open(path, "wb") as stream:
            yield stream
        return
    target, draft = Path(path).resolve(), beside(path, f"{os.urandom(4).hex()}.tmp")
    try:
        with open(draft, "xb") as stream:
            if (like := like or target).exists():
                shutil.copymode(like, draft)
                give_owner_of(like, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        for _ in range(_TRIES - 1):
            with suppress(PermissionError):
                os.replace(draft, target)
                return
            time.sleep(_PAUSE_SECONDS)
        os.replace(draft, target)
        _flush_folder(target.parent)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def _flush_folder(folder: Path) -> None:
    """Until then, a power cut can take a rename back. Not every system allows it."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def beside(path: PathLike, suffix: str) -> Path:
    """A hidden neighbour of a file."""
    target = Path(path).resolve()
    return target.with_name(f".{target.name[:200]}.{suffix}")


def give_owner_of(original: PathLike, path: Path) -> None:
    """As far as this user may: root can give both, and others a group that they are in."""
    if hasattr(os, "chown") and Path(original).exists():
        owner = os.stat(original)
        for user in (owner.st_uid, -1):
            with suppress(PermissionError):
                os.chown(path, user, owner.st_gid, follow_symlinks=False)
                return


def lock_of(path: PathLike) -> Path:
    return beside(path, "lock")


@contextmanager
def locked(path: PathLike, seconds: float = -1) -> Iterator[None]:
    """Hold while reading, changing and writing a file, so that no two writers lose an update.

    Given `seconds`, a longer wait for another writer raises `TimeoutError`.
    """
    from filelock import FileLock

    with FileLock(lock_of(path), seconds):
        give_owner_of(path, lock_of(path))
        yield
