"""One e-mail, as bytes, to the text that is classified."""

import codecs
import re
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header
from functools import lru_cache

import webencodings

from rosenblatt import limits
from rosenblatt.errors import DataError
from rosenblatt.io.lines import guess_encoding
from rosenblatt.io.mail.headers import RAW
from rosenblatt.io.mail.html import html_text
from rosenblatt.io.mail.mime import MimePart, strict_encoding, strict_type
from rosenblatt.io.mail.sniff import EMLX_LENGTH

_RAW_HEADER = re.compile(rf"\n{re.escape(RAW)}([a-z-]+): (.*)")
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.I | re.A)
_BLANK_LINE = re.compile(r"\n\r?\n")
_VERDICT = re.compile(r"^(?:x-[\w-]+|status) *:.*(?:\n[ \t].*)*+", re.I | re.M)
_FILTER_TAG = re.compile(r"^(?:\s*[\[{(*]+ ?(?:\w+ )?(?:spam|junk)\b[^\]})*]{0,20}[\]})*]+)+", re.I)
_WRAPPED = re.compile(r"x-spam-type\s*=\s*.?original", re.I)

# These say nothing of 8-bit text, or are Python's own codecs, some of which are very slow.
_NO_CHARSETS = ("ascii", "idna", "punycode", "unicode-escape", "raw-unicode-escape")


def message_text(raw: bytes) -> str:
    """The text of an e-mail that is classified: its main headers, then its parts, decoded.

    A malformed message gives whatever text it has. One past a limit raises `DataError`.
    """
    check_size(len(raw))
    pieces = []
    for part in _unwrapped(raw).walk():
        pieces.append(_head_text(part))
        # A multipart that has lost its boundaries is read as plain text.
        if not part.parts and part.kind.startswith(("text/", "multipart/")):
            pieces += "\n", _body_text(part)
    text = "".join(pieces)[1:]
    # UTF-7 can hold lone surrogates.
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def check_size(size: int) -> None:
    """Refuse a message of this many bytes if it is past the limit."""
    if size > limits.MAX_MESSAGE_BYTES:
        raise DataError(f"the message is larger than {limits.MAX_MESSAGE_BYTES // 2**20} MB")


def _unwrapped(raw: bytes) -> MimePart:
    """The message, without the wrapping that Apple Mail or SpamAssassin may have given it."""
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # Saved from an editor.
        raw = raw.decode("utf-16", "replace").encode()
    raw = raw.removeprefix(codecs.BOM_UTF8).lstrip()
    if length := EMLX_LENGTH.match(raw):
        raw = raw[length.end() : length.end() + int(length[1])]
    parts = (message := MimePart(raw)).parts
    if len(parts) != 2 or not _WRAPPED.search(parts[1].content_type):
        return message
    return parts[1].parts[0] if parts[1].parts else MimePart(parts[1].payload())


def _head_text(part: MimePart) -> str:
    return _RAW_HEADER.sub(lambda found: _header_text(found[1], found[2], part), part.head)


def _header_text(name: str, value: str, part: MimePart) -> str:
    if name == "content-type":
        value = strict_type(value)
    elif name == "content-transfer-encoding":
        value = strict_encoding(value)
    if "=?" in value or "\x1b" in value or not value.isascii():
        value = _decoded_header(value, part)
    value = " ".join(value.split())
    return f"\n{name}: {_FILTER_TAG.sub('', value).lstrip() if name == 'subject' else value}"


def _decoded_header(value: str, part: MimePart) -> str:
    raw = value.encode("latin-1")
    # Raw bytes are UTF-8 by the standard, and in older mail are in the body's character set.
    is_utf8 = b"\x1b" not in raw and raw.decode(errors="ignore").encode() == raw
    unlabelled = "utf-8" if is_utf8 else next(filter(None, map(_charset, part.walk())), None)
    try:
        pieces = decode_header(value)
    except HeaderParseError:
        pieces = [(value, None)]
    return "".join(
        _decode(piece.encode("latin-1") if isinstance(piece, str) else piece, charset or unlabelled)
        for piece, charset in pieces
    )


def _body_text(part: MimePart) -> str:
    text = _decode(part.payload(), _charset(part))
    if part.is_broken:  # That has pushed the headers after it into the body.
        stray, *body = _BLANK_LINE.split(text, maxsplit=1)
        text = "\n".join([_VERDICT.sub("", stray), *body])
    return html_text(text) if part.kind.endswith("/html") else text


def _charset(part: MimePart) -> str | None:
    declared = _CHARSET.search(part.content_type)
    return declared[1] if declared else None


def _decode(data: bytes, charset: str | None) -> str:
    return data.decode((charset and _codec(charset)) or guess_encoding(data), "replace")


@lru_cache
def _codec(charset: str) -> str | None:
    """As a browser would read the label, which often stands for its superset."""
    label = charset.partition("*")[0]  # A language may follow.
    codec = None
    with suppress(LookupError, ValueError):
        b"a".decode(label, "replace")  # Only a character set allows this.
        codec = codecs.lookup(label).name
    if codec in _NO_CHARSETS:
        return None
    web = webencodings.lookup(label)
    if web is None or web.name in ("replacement", "x-user-defined"):
        return codec
    return "gb18030" if web.name == "gbk" else str(web.codec_info.name)
