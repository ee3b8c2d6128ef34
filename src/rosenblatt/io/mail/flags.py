"""The marks by which mail programs keep a deleted message on disk until they tidy up."""

import re

_END_OF_HEADERS = re.compile(rb"\n\r?\n")
# The flags follow ":2,", or on Windows "!2," or ";2,".
_TRASHED = re.compile(r"[:!;]2,[A-Za-z]*T[A-Za-z]*$")
_MOZILLA_FLAGS = re.compile(rb"\nX-Mozilla-Status2?: *([0-9a-fA-F]{1,8})")
_EXPUNGED, _DELETED_ON_SERVER = 0x8, 0x200000
# Mutt's and Pine's flag, and the placeholder in which an IMAP server keeps the folder's state.
_OTHER_MARKS = re.compile(rb"\n(?:X-Status: *[A-Z]*D|Subject: .*-- FOLDER INTERNAL DATA)")
_APPLE_FLAGS = re.compile(rb"<key>flags</key>\s*<integer>(\d{1,20})")
_APPLE_DELETED = 0x2


def is_deleted_in_maildir(file_name: str) -> bool:
    return bool(_TRASHED.search(file_name))


def is_deleted_in_mbox(raw: bytes) -> bool:
    headers = raw[: end.start()] if (end := _END_OF_HEADERS.search(raw)) else raw
    # Thunderbird's own two come first. Later ones came with the message.
    flags = [int(digits, 16) for digits in _MOZILLA_FLAGS.findall(headers)[:2]]
    gone = any(flag & (_EXPUNGED | _DELETED_ON_SERVER) for flag in flags)
    return gone or bool(_OTHER_MARKS.search(headers))


def is_deleted_in_emlx(raw: bytes) -> bool:
    flags = _APPLE_FLAGS.search(raw, max(raw.rfind(b"<plist"), 0))
    return bool(flags and int(flags[1]) & _APPLE_DELETED)
