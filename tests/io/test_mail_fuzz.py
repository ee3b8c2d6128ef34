"""The mail reader's own loops find what the standard library and regular expressions do."""

import html
import re
from contextlib import suppress
from email.parser import Parser
from email.policy import Compat32
from random import Random

from mails import FUZZ_TIMES, MAILS, mutated

from rosenblatt.io.mail import message_text
from rosenblatt.io.mail.headers import HEADER_BYTES, HEADERS, MOST_HEADERS, RAW
from rosenblatt.io.mail.html import html_text
from rosenblatt.io.mail.mime import MimePart, strict_encoding, strict_type

# The reader forgives "Subject : a", and the standard library does not.
SPACED_NAME = re.compile(rb"(?im)(?:^|\r)[a-z][!-9;-~]*+ +:")
STRICT = {"content-type": strict_type, "content-transfer-encoding": strict_encoding}
MARKUP = [
    *("<", ">", "</", "<!--", "-->", "<a ", "<IMG\n", "href=", "src=", '"', "'", " ", "-", "_"),
    *("b", "i", "span", "font", "style", "Script", "</style>", "<b>", "<p>", "x", "é", "1", ";"),
    *("&amp;", "&nbsp;", "&#"),
]


def as_read(name, value):
    return name, STRICT.get(name, str)(value[:HEADER_BYTES])


class AsRead(Compat32):
    def header_source_parse(self, lines):
        name, value = "".join(lines).split(":", 1)
        return as_read(name.lower(), value.lstrip(" \t").rstrip("\r\n"))


def slow_parts(raw):
    """Each part's type and headers, and a leaf's words."""
    for part in Parser(policy=AsRead()).parsestr(raw.decode("latin-1")).walk():
        kept = []
        for name, value in part.items():
            if name in HEADERS and (len(kept) < MOST_HEADERS or name not in dict(kept)):
                kept.append((name, value))
        kept.sort(key=lambda header: HEADERS.index(header[0]))
        yield part.get_content_type(), kept, None if part.is_multipart() else body_of(part)


def body_of(part):
    part.set_payload(part.get_payload().encode("latin-1"))
    return part.get_payload(decode=True)


def parts(raw):
    for part in MimePart(raw).walk():
        lines = (line.removeprefix(RAW).split(": ", 1) for line in part.head.split("\n")[1:])
        yield part.kind, [as_read(*line) for line in lines], None if part.parts else part.payload()


def words(parts):
    """Without the parts that hold nothing, of which the two make different numbers."""
    return [
        (kind.split(), [(name, value.split()) for name, value in headers], (body or b"").split())
        for kind, headers, body in parts
        if headers or (body or b"").strip()
    ]


def test_damaged_messages_have_the_parts_that_the_standard_library_finds():
    random = Random(0)
    for _ in range(1_000 * FUZZ_TIMES):
        message_text(raw := mutated(random, random.choice(MAILS))).encode()
        if not SPACED_NAME.search(raw):
            with suppress(TypeError):  # The standard library fails on some broken parameters.
                assert words(parts(raw)) == words(slow_parts(raw)), raw


def slow_html_text(page):
    for pattern, instead in [
        (r"<!--.*?(?:-->|\Z)|<(style|script)\b.*?(?:</\1\s*>|\Z)", ""),
        (r"""<(?:a|img)\s[^<>]*?\b(?:href|src)=["']?([^\s<>"']*)[^<>]*>?""", r" \1 "),
        (r"</?(?:b|i|u|em|strong|span|font)\b[^<>]*>", ""),
        (r"<[a-z/!?][^<>]*>", " "),
    ]:
        page = re.sub(pattern, instead, page, flags=re.I | re.S)
    return " ".join(html.unescape(page).split())


def test_markup_is_dropped_as_patterns_would_drop_it():
    random = Random(0)
    for _ in range(3_000 * FUZZ_TIMES):
        page = "".join(random.choices(MARKUP, k=random.randint(0, 16)))
        assert html_text(page) == slow_html_text(page), page
