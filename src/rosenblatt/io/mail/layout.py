"""What a file's place in a mail folder means: whether it is read, and which class it is in."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePosixPath

from rosenblatt.io.mail.sniff import MBOX_SUFFIXES

_MAILDIR = ("cur", "new")
_BOOKKEEPING = re.compile(
    r"dovecot[-.](?:uid|index|key|list|mailbox).*|courierimap\w+|maildir(?:folder|size)|.*\.msf"
)


def in_maildir(path: PurePosixPath) -> bool:
    return path.parent.name in _MAILDIR


def is_clutter(path: PurePosixPath) -> bool:
    """Whether a file is hidden, half delivered, or a mail program's own bookkeeping."""
    # Maildir++ keeps its folders under names such as .Junk.
    visible = path.parts[-2:] if in_maildir(path) else path.parts
    return (
        any(part.startswith(".") or part == "__MACOSX" for part in visible)
        or path.parent.name == "tmp"
        or _BOOKKEEPING.fullmatch(path.name) is not None
    )


def classes_of(paths: Sequence[PurePosixPath], packed: bool) -> list[str | None]:
    """The class of each message, given the file that holds it: its top folder, or its mbox."""
    folders = [path.parts[:-1] for path in paths]
    if packed:  # An archive may wrap everything in a folder.
        levels = takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))
        depth = len(list(levels))
        folders = [folder[depth:] for folder in folders]
    tops = {folder[0] for folder in folders if folder}
    is_maildir = all(top in _MAILDIR or top.startswith(".") for top in tops)
    loose = Counter(path for path, folder in zip(paths, folders, strict=True) if not folder)
    mboxes = {path for path, n in loose.items() if n > 1 or path.suffix.lower() in MBOX_SUFFIXES}
    if mboxes:  # Beside them, a file such as "Junk" is an mbox that holds one message.
        mboxes |= {path for path in loose if not path.suffix}

    def class_of(path: PurePosixPath, folder: tuple[str, ...]) -> str | None:
        if folder and folder[0] in _MAILDIR and is_maildir:
            return "INBOX" if tops.difference(_MAILDIR) else None
        if folder:
            return _plain(folder[0].lstrip("."))
        return _plain(path.name) if path in mboxes else None

    return [class_of(path, folder) for path, folder in zip(paths, folders, strict=True)]


def _plain(name: str) -> str:
    path = PurePosixPath(name)
    return path.stem if path.suffix.lower() in (".txt", *MBOX_SUFFIXES) else name
