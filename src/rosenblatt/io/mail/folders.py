"""What a file's place in a mail folder means: whether it is read, and which class it is in."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import takewhile

from rosenblatt.io.mail.files import Place
from rosenblatt.io.mail.sniff import MBOX_SUFFIXES

_MAILDIR = ("cur", "new")
_BOOKKEEPING = re.compile(
    r"dovecot[-.](?:uid|index|key|list|mailbox).*|courierimap\w+|maildir(?:folder|size)|.*\.msf"
    r"|subscriptions|(?:msgFilterRules|popstate)\.dat|Info\.plist|table_of_contents|.*\.emlxpart"
)
# Servers keep other folders under these.
_NAMESPACES = ("inbox", "[gmail]", "[google mail]")
_JUNK = re.compile(
    r"(?i)spam|junk|junk[ -]?(?:e-?)?mail|bulk mail|spamverdacht|courrier indésirable|indésirables"
    r"|correo no deseado|posta indesiderata|lixo eletrônico|спам|垃圾邮件|迷惑メール"
)
# These hold the user's own mail, or good and bad mail together.
_NO_CLASS = re.compile(
    r"(?i)(?:un)?sent(?:[ -](?:items|mail|messages))?|trash|bin|deleted(?: items| messages)?|drafts"
    r"|outbox|templates|all mail|gesendet(?:e elemente)?|papierkorb|gelöschte elemente|entwürfe"
    r"|envoyés|corbeille|brouillons|enviados|papelera|borradores|已发送|已删除|草稿箱"
)


def in_maildir(path: Place) -> bool:
    return bool(path.folders) and path.folders[-1] in _MAILDIR


def is_clutter(path: Place) -> bool:
    """Whether a file is hidden, half delivered, or a mail program's own bookkeeping."""
    is_hidden = path.name.startswith(".") or _holds_clutter(path.folders)
    return is_hidden or _BOOKKEEPING.fullmatch(path.name) is not None


@lru_cache
def _holds_clutter(folders: tuple[str, ...]) -> bool:
    if not folders or folders[-1] in _MAILDIR:  # Maildir++ has folders such as .Junk.
        return False
    return (
        any(name.startswith(".") or name == "__MACOSX" for name in folders)
        or folders[-1] == "tmp"
        or ("Attachments" in folders and any(name.endswith(".mbox") for name in folders))
    )


def classes_of(paths: Sequence[Place], packed: bool) -> list[str | None]:
    """The class of each message, given the file that holds it: its top folder, or its mbox."""
    folders = [path.folders for path in paths]
    if packed:  # An archive may wrap everything in a folder.
        levels = takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))
        depth = len(list(levels))
        folders = [folder[depth:] for folder in folders]
    tops = {folder[0] for folder in folders if folder}
    is_maildir = all(top in _MAILDIR or top.startswith(".") for top in tops)
    loose = Counter(path for path, folder in zip(paths, folders, strict=True) if not folder)
    mboxes = {path.name for path, n in loose.items() if n > 1 or path.suffix in MBOX_SUFFIXES}
    if mboxes:  # Beside them, a file such as "Junk" is an mbox that holds one message.
        mboxes |= {path.name for path in loose if not path.suffix}

    @cache
    def class_of(folder: tuple[str, ...], name: str) -> str | None:
        if folder and folder[0] in _MAILDIR and is_maildir:
            return "INBOX" if tops.difference(_MAILDIR) else None
        if folder and folder[0].startswith("."):
            return _class_of_folder([*map(_from_imap, folder[0][1:].split("."))], whole=True)
        if folder or name in mboxes:
            return _class_of_folder([*map(_plain, [*folder, name])], whole=False)
        return None

    # Only the first two names on a path can decide its class.
    places = zip(paths, folders, strict=True)
    return [class_of(folder, path.name if len(folder) < 2 else "") for path, folder in places]


def folders_without_a_class(classes: set[str]) -> set[str]:
    """Sent, Trash and their like, unless there would be too few classes without them."""
    found = set(filter(_NO_CLASS.fullmatch, classes))
    return found if len(classes - found) > 1 else set()


def _class_of_folder(names: list[str], whole: bool) -> str:
    """The top one of nested folders. A Maildir++ folder is a class under its `whole` name."""
    if len(names) > 1 and names[0].lower() in _NAMESPACES:
        special = _JUNK.fullmatch(names[1]) or _NO_CLASS.fullmatch(names[1])
        names = names[1:] if whole or special or names[0].lower() != "inbox" else names
    if _JUNK.fullmatch(names[0]):
        # Delivery scripts and --as know two names for this class.
        return names[0] if names[0].lower() in ("spam", "junk") else "Junk"
    return ".".join(names) if whole and not _NO_CLASS.fullmatch(names[0]) else names[0]


def _from_imap(name: str) -> str:
    """IMAP writes other scripts in a form of UTF-7, as in Entw&APw-rfe."""

    def decoded(match: re.Match[str]) -> str:
        return f"+{match[1].replace(',', '/')}-".encode().decode("utf-7", "replace")

    return re.sub(r"&([A-Za-z0-9+,]+)-", decoded, name).replace("&-", "&")


def _plain(name: str) -> str:
    stem, suffix = os.path.splitext(name)
    return stem if suffix.lower() in (".txt", ".sbd", *MBOX_SUFFIXES) else name
