"""The text of an HTML part."""

import html
import re

import numpy as np
from numpy import uint64

from rosenblatt.compiled import compiled, inlined

_OVERLONG_ENTITY = re.compile(r"&#\d{100,}")

# The passes over a page. Markup that one removes may have been put there to break up the next's.
_UNSEEN, _LINKS, _INLINE_TAGS, _TAGS = range(4)
_WORDS = "!-- --> style script a img href= src= b i u em strong span font".split()  # noqa: SIM905
_SPELLINGS = np.array(_WORDS, "S7").view(np.uint8).reshape(len(_WORDS), -1)
_COMMENT, _END_OF_COMMENT, _STYLE, _SCRIPT, _A, _IMG, _HREF, _SRC, _FIRST_INLINE = np.arange(9)
_LOWER = np.frombuffer(bytes(range(256)).lower(), np.uint8)
_OPEN, _CLOSE, _SLASH, _BLANK = b"<>/ "

# Kinds of byte, as bits.
_SPACE, _QUOTE, _BRACKET, _IN_WORD, _BEGINS_TAG = 1 << np.arange(5)
_PATTERNS = rb"[\s\x1c-\x1f]", rb"[\"']", rb"[<>]", rb"[\w\x80-\xff]", rb"[a-zA-Z/!?]"
_KINDS = np.zeros(256, np.uint8)
for _bit, _pattern in enumerate(_PATTERNS):
    _KINDS[[*b"".join(re.findall(_pattern, bytes(range(256))))]] |= 1 << _bit


def html_text(page: str) -> str:
    """What a reader sees, and where the links lead."""
    utf8 = bytearray(page, "utf-8", "replace")
    text = utf8[: _strip_markup(utf8)].decode().replace("&nbsp;", " ")  # Most entities are that.
    return " ".join(html.unescape(_OVERLONG_ENTITY.sub("", text)).split())


@compiled()
def _strip_markup(page: bytearray) -> int:
    """In place, and returns the new size. Each search either removes what it passes or stops at
    the next bracket, so the time is linear."""
    stop = len(page)
    for stage in range(_TAGS + 1):
        at = size = 0
        while at < stop:
            byte = page[uint64(size)] = page[uint64(at)]
            at, size = at + 1, size + 1
            if byte != _OPEN:
                continue
            first = last = 0
            if stage == _UNSEEN:
                end = _end_of_unseen(page, at, stop)
            elif stage == _LINKS:
                end, first, last = _link(page, at, stop)
            else:
                end = _end_of_tag(page, at, stop, stage == _INLINE_TAGS)
            if not end:
                continue
            at, page[size - 1] = end, _BLANK
            if stage == _LINKS:
                for source in range(first, last):
                    page[size], size = page[source], size + 1
                page[size], size = _BLANK, size + 1
            elif stage != _TAGS:
                size -= 1
        stop = size
    return stop


@inlined()
def _end_of_unseen(page: bytearray, at: int, stop: int) -> int:
    """Of a comment, style or script whose "<" is just before `at`, or 0 if there is none."""
    inside = _after(page, at, stop, _COMMENT)
    if inside:
        for place in range(inside, stop):
            end = _after(page, place, stop, _END_OF_COMMENT)
            if end:
                return end
        return stop
    for name in range(_STYLE, _SCRIPT + 1):
        inside = _after_word(page, at, stop, name)
        if inside:
            for place in range(inside + 2, stop):
                is_closing = page[place - 2] == _OPEN and page[place - 1] == _SLASH
                end = _after(page, place, stop, name) if is_closing else 0
                if end:
                    while _is(page, end, stop, _SPACE):
                        end += 1
                    if end < stop and page[end] == _CLOSE:
                        return end + 1
            return stop
    return 0


@inlined()
def _link(page: bytearray, at: int, stop: int) -> tuple[int, int, int]:
    """The end of a link's or image's tag, or 0, and where its address begins and ends."""
    at = max(_after(page, at, stop, _A), _after(page, at, stop, _IMG))
    if at and _is(page, at, stop, _SPACE):
        end = _find(page, at, stop, _BRACKET)
        for place in range(at + 1, end):
            first = max(_after(page, place, end, _HREF), _after(page, place, end, _SRC))
            if first and not _is(page, place - 1, end, _IN_WORD):
                first += _is(page, first, end, _QUOTE)
                last = _find(page, first, end, _SPACE | _QUOTE)
                return end + (end < stop and page[end] == _CLOSE), first, last
    return 0, 0, 0


@inlined()
def _end_of_tag(page: bytearray, at: int, stop: int, inline: bool) -> int:
    is_wanted = not inline and _is(page, at, stop, _BEGINS_TAG)
    if inline:
        at += at < stop and page[at] == _SLASH
        for name in range(_FIRST_INLINE, len(_SPELLINGS)):
            is_wanted |= _after_word(page, at, stop, name) > 0
    end = _find(page, at, stop, _BRACKET) if is_wanted else stop
    return end + 1 if end < stop and page[end] == _CLOSE else 0


@inlined()
def _after(page: bytearray, at: int, stop: int, word: int) -> int:
    """Where one of `_WORDS` ends, if it is at `at` in any case, or else 0."""
    for n in range(_SPELLINGS.shape[1]):
        if not _SPELLINGS[word, n]:
            return at + n
        if at + n >= stop or _LOWER[page[uint64(at + n)]] != _SPELLINGS[word, n]:
            break
    return 0


@inlined()
def _after_word(page: bytearray, at: int, stop: int, word: int) -> int:
    end = _after(page, at, stop, word)
    return 0 if not end or _is(page, end, stop, _IN_WORD) else end


@inlined()
def _find(page: bytearray, at: int, stop: int, kinds: int) -> int:
    while at < stop and not _is(page, at, stop, kinds):
        at += 1
    return at


@inlined()
def _is(page: bytearray, at: int, stop: int, kinds: int) -> bool:
    return at < stop and _KINDS[page[uint64(at)]] & kinds != 0
