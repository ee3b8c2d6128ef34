"""One e-mail, as bytes, to the text that is classified."""

import codecs
import html
import re
from email.errors import HeaderParseError, MissingHeaderBodySeparatorDefect
from email.header import decode_header
from email.message import Message
from email.parser import BytesParser
from email.policy import Compat32

from rosenblatt import limits
from rosenblatt.errors import DataError

# Only these headers are read, so no filter's verdict or mail client's flag can give the label away.
# The opening of a text is read most closely, so headers whose very form tells much come first.
# Those of mailing lists are left out, as they vouch for the spam that is sent to a list.
_HEADERS = (
    *("from", "to", "x-mailer", "content-type", "message-id", "subject", "reply-to", "cc"),
    *("in-reply-to", "user-agent", "references", "organization", "x-priority", "x-msmail-priority"),
    *("importance", "mime-version", "content-transfer-encoding", "content-disposition", "received"),
)
_RANKS = {name: rank for rank, name in enumerate(_HEADERS)}
_MOST_HEADERS = 100
# The standard library takes quadratic time over some long headers.
_HEADER_CHARACTERS = 2_000

# Every pattern here either matches or stops at the next "<", so the time is linear.
_UNSEEN_HTML = re.compile(r"<!--.*?(?:-->|\Z)|<(style|script)\b.*?(?:</\1\s*>|\Z)", re.I | re.S)
_LINK = re.compile(r"""<(?:a|img)\s[^<>]*?\b(?:href|src)=["']?([^\s<>"']*+)[^<>]*+>?""", re.I)
_INLINE_TAG = re.compile(r"</?(?:b|i|u|em|strong|span|font)\b[^<>]*>", re.I)
_TAG = re.compile(r"<[a-zA-Z/!?][^<>]*>")
_OVERLONG_ENTITY = re.compile(r"&#\d{100,}")

_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.I)
_BLANK_LINE = re.compile(r"\n\r?\n")
_VERDICT = re.compile(r"^(?:x-[\w-]+|status):.*(?:\n[ \t].*)*+", re.I | re.M)
_FILTER_TAG = re.compile(r"^(?:\s*[\[{(*]+ ?(?:\w+ )?(?:spam|junk)\b[^\]})*]{0,20}[\]})*]+)+", re.I)

# Mail often declares a character set and uses its superset. Python's own codecs are no character
# sets at all, and some are very slow.
_READ_AS = {"gb2312": "gb18030", "gbk": "gb18030", "iso8859-1": "cp1252"} | dict.fromkeys(
    ("ascii", "idna", "punycode", "unicode-escape", "raw-unicode-escape"), "utf-8"
)


def message_text(raw: bytes) -> str:
    """The text of an e-mail that is classified: its main headers, then its parts, decoded.

    A malformed message gives whatever text it has. One past a limit raises `DataError`.
    """
    check_size(len(raw))
    raw = raw.removeprefix(codecs.BOM_UTF8).lstrip()
    message = BytesParser(_Part, policy=_POLICY).parsebytes(raw)
    lines = []
    for part in message.walk():
        headers = sorted(part.items(), key=lambda header: _RANKS[header[0]])
        lines += [_header_text(name, value) for name, value in headers]
        # A multipart that has lost its boundaries is read as plain text.
        if not part.is_multipart() and part.get_content_maintype() in ("text", "multipart"):
            lines.append(_body_text(part))
    return "\n".join(lines).encode("utf-8", "replace").decode()  # UTF-7 can hold lone surrogates.


def check_size(size: int) -> None:
    """Refuse a message of this many bytes if it is past the limit."""
    if size > limits.MAX_MESSAGE_BYTES:
        raise DataError(f"the message is larger than {limits.MAX_MESSAGE_BYTES // 2**20} MB")


class _RawHeaders(Compat32):
    def header_fetch_parse(self, name: str, value: str) -> str:
        return value


_POLICY = _RawHeaders()


class _Part(Message):
    """A message or one of its parts, which stops the parser as soon as it passes a limit."""

    depth = 0
    parts = 0
    root: "_Part | None" = None

    def attach(self, payload: "_Part") -> None:  # type: ignore[override]
        payload.depth = self.depth + 1
        payload.root = root = self if self.root is None else self.root
        root.parts += 1
        if payload.depth > limits.MAX_MIME_DEPTH:
            raise DataError(f"the message's parts nest more than {limits.MAX_MIME_DEPTH} deep")
        if root.parts > limits.MAX_MIME_PARTS:
            raise DataError(f"the message has more than {limits.MAX_MIME_PARTS:,} parts")
        super().attach(payload)

    def get_boundary(self, failobj: None = None) -> str | None:  # type: ignore[override]
        try:
            return super().get_boundary()
        except (TypeError, ValueError):  # Parameters in a broken form of RFC 2231.
            return None

    def set_raw(self, name: str, value: str) -> None:
        name = name.lower()
        if name in _RANKS and (len(self) < _MOST_HEADERS or name not in self):
            super().set_raw(name, value[:_HEADER_CHARACTERS])


def _decode(data: bytes, charset: str | None) -> str:
    try:
        codec = codecs.lookup(charset or "utf-8").name
        return data.decode(_READ_AS.get(codec, codec), "replace")
    except (LookupError, ValueError):  # The declared character set does not exist.
        return data.decode("utf-8", "replace")


def _header_text(name: str, value: str) -> str:
    if "=?" in value or not value.isascii():
        value = value.encode("ascii", "surrogateescape").decode("latin-1")
        try:
            pieces = decode_header(value)
        except HeaderParseError:
            pieces = [(value, None)]
        value = "".join(
            _decode(piece.encode("latin-1") if isinstance(piece, str) else piece, charset)
            for piece, charset in pieces
        )
    value = " ".join(value.split())
    return f"{name}: {_FILTER_TAG.sub('', value).lstrip() if name == 'subject' else value}"


def _body_text(part: Message) -> str:
    charset = _CHARSET.search(part.get("content-type", ""))
    text = _decode(part.get_payload(decode=True), charset and charset[1])  # type: ignore[arg-type]
    if any(isinstance(defect, MissingHeaderBodySeparatorDefect) for defect in part.defects):
        # A broken header line has pushed the headers after it into the body.
        stray, *body = _BLANK_LINE.split(text, maxsplit=1)
        text = "\n".join([_VERDICT.sub("", stray), *body])
    return _html_text(text) if part.get_content_subtype() == "html" else text


def _html_text(page: str) -> str:
    """What a reader sees, and where the links lead."""
    page = _LINK.sub(r" \1 ", _UNSEEN_HTML.sub("", page))
    page = _TAG.sub(" ", _INLINE_TAG.sub("", page))
    return " ".join(html.unescape(_OVERLONG_ENTITY.sub("", page)).split())
