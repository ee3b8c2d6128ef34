"""Whether a source is mail. Every file that is read is asked, so this loads no compiler."""

from itertools import islice
from pathlib import Path

from rosenblatt import limits
from rosenblatt.errors import DataError
from rosenblatt.io.mail import sniff
from rosenblatt.io.mail.files import READ_ERRORS, Place, files_in, is_collection
from rosenblatt.io.mail.folders import in_maildir, is_clutter
from rosenblatt.io.sources import opened

_SAMPLED_FILES = 25


def is_mail(source: Path | bytes) -> bool:
    """Whether `source` is for `read_mail`, judged by the first bytes of a few files."""
    if isinstance(source, bytes):
        return sniff.is_message("", source[: sniff.HEAD_BYTES])
    if not (source.is_file() or source.is_dir()):
        return False  # To look into a pipe would use it up.
    try:
        if source.is_file():
            with opened(source) as file:
                if sniff.is_message(file.suffix, file.head[: sniff.HEAD_BYTES]):
                    return True
        return is_collection(source) and _holds_mail(source)
    except (DataError, *READ_ERRORS):
        return False


def holds_messages(path: Place, head: bytes) -> bool:
    # A Maildir names its files by the time of delivery, and holds nothing but messages.
    delivered = in_maildir(path) and path.name.partition(".")[0].isdigit()
    if delivered and path.suffix not in (".txt", *sniff.TABLE_SUFFIXES):
        return True
    return sniff.is_message(path.suffix, head)


def _holds_mail(source: Path) -> bool:
    messages = documents = others = size = 0
    for file in islice((f for f in files_in(source) if not is_clutter(f.path)), _SAMPLED_FILES):
        with file.open() as stream:
            head = stream.read(sniff.HEAD_BYTES)
        if holds_messages(file.path, head):
            messages += 1
        elif sniff.is_document(file.path.suffix, head):
            documents += 1
        else:
            others += 1
        size += file.size
        if size > limits.MAX_MESSAGE_BYTES:
            break  # To reach a tar's next file, this one must be unpacked.
    if messages:
        return messages + documents >= others or messages > 1
    return documents > max(others, 1)  # A lone text file is more likely a table.
