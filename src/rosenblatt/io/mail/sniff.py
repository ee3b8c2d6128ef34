"""Telling a message, a plain document and a table apart, by suffix and first bytes."""

import codecs
import re

HEAD_BYTES = 16_384
MBOX_SUFFIXES = (".mbox", ".mbx")
TABLE_SUFFIXES = (".csv", ".tsv", ".arff", ".json", ".jsonl", ".ndjson", ".parquet")

_FIELD = rb"[A-Za-z][\w.-]{0,75}[ \t]?:"
_SENDER_AND_DATE = rb"[^\n]{0,200}\d:\d\d[^\n]{0,50}\n"
_ENVELOPE = b"From " + _SENDER_AND_DATE
# Where the next message of an mbox begins. A line of prose that starts with "From " does not match.
# Thunderbird may leave out the sender and the date.
SEPARATOR = re.compile(
    rb"\nFrom (?:%s>?%s|(?:- ?)?\r?\n[A-Za-z][\w-]{1,75}: )" % (_SENDER_AND_DATE, _FIELD)
)
# Apple Mail puts the message's length before it, and a list of its flags after it.
EMLX_LENGTH = re.compile(rb"(\d{1,10}) *\n(?=%s)" % _FIELD)
LONGEST_SEPARATOR = 512

_HEADER_BLOCK = re.compile(rb"(?:>?From [^\n]*\n)*+(?:%s[^\n]*\n?(?:[ \t][^\n]*\n?)*+)++" % _FIELD)
_SURE_HEADER = re.compile(
    rb"^(?:(?:received|return-path|delivered-to|message-id|mime-version):|(?:from|to):.*@|%s)"
    % _ENVELOPE,
    re.I | re.M,
)
_LIKELY_HEADER = re.compile(rb"^(?:subject|from|to|content-type):", re.I | re.M)
_MAIL_LINE = re.compile(_ENVELOPE + rb"(?![^\n]*[,;\t])")


def is_message(suffix: str, head: bytes) -> bool:
    """Whether a file is a message or an mbox."""
    if suffix in (".eml", ".emlx", *MBOX_SUFFIXES):
        return True
    if suffix in TABLE_SUFFIXES:
        return False
    head = head.removeprefix(codecs.BOM_UTF8).lstrip()
    if length := EMLX_LENGTH.match(head):
        head = head[length.end() :]
    if not (block := _HEADER_BLOCK.match(head)):
        return bool(_MAIL_LINE.match(head))
    headers, rest = block[0], head[block.end() :]
    if not rest.startswith((b"\n", b"\r\n")) and _is_table(head):
        return False  # Rows that happen to begin like headers.
    if _SURE_HEADER.search(headers):
        return True
    # A table can have a preamble such as "Subject: 12".
    return bool(_LIKELY_HEADER.search(headers)) and not _is_table(rest)


def is_document(suffix: str, head: bytes) -> bool:
    """Whether a file is plain prose."""
    return suffix == ".txt" and not is_binary(head) and not _is_table(head)


def is_binary(head: bytes) -> bool:
    return b"\0" in head and not head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def _is_table(head: bytes) -> bool:
    """Whether the first lines are mostly numbers, or all have the same number of fields."""
    lines = [re.sub(rb'"[^"]*"', b"", line) for line in head.splitlines()[:10] if line.strip()]
    if len(lines) < 2:
        return False
    text = b"".join(lines)
    if len(re.findall(rb"\d", text)) > len(re.findall(rb"[A-Za-z\x80-\xff]", text)):
        return True
    counts = ({line.count(mark) for line in lines} for mark in b",;\t|")
    return any(len(count) == 1 and count != {0} for count in counts)
