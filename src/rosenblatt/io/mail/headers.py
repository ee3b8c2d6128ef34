"""The headers that are read, found in one compiled pass over a part's head."""

import numpy as np
from numpy import uint64

from rosenblatt.compiled import compiled, inlined

# Only these are read, so no filter's verdict or mail client's flag can give the label away.
# The opening of a text is read most closely, so headers whose very form tells much come first.
# Those of mailing lists are left out, as they vouch for the spam that is sent to a list.
HEADERS = (
    *("from", "to", "x-mailer", "content-type", "message-id", "subject", "reply-to", "cc"),
    *("in-reply-to", "user-agent", "references", "organization", "x-priority", "x-msmail-priority"),
    *("importance", "mime-version", "content-transfer-encoding", "content-disposition", "received"),
)
# Past this many, only the first of each name is read.
MOST_HEADERS = 100
# The standard library takes quadratic time to decode some long headers.
HEADER_BYTES = 2_000
# It begins the line of a header whose value is left as it was written, but for CR in place of LF.
RAW = "?"

_ALWAYS_RAW = np.isin(HEADERS, ["content-type", "content-transfer-encoding", "subject"])
_NAMES = np.array(HEADERS, "S").view(np.uint8).reshape(len(HEADERS), -1)
_SIZES = np.array([*map(len, HEADERS)])
_ENVELOPE = np.frombuffer(b"From ", np.uint8)
_LOWER = np.frombuffer(bytes(range(256)).lower(), np.uint8)
_IS_SPACE = np.array([chr(byte).isspace() for byte in range(128)] + [False] * 128)
_TAB, _LF, _CR, _ESCAPE, _SPACE, _COLON, _EQUALS, _QUERY, _A, _Z, _TILDE = b"\t\n\r\x1b :=?az~"
_RAW = ord(RAW)


@compiled(_nrt=True)
def read_head(raw: bytes, start: int, stop: int) -> tuple[np.ndarray, int, bool]:
    """The headers of raw[start:stop], where its body begins, and whether a line that is no header
    ended them. Each is a newline and "name: value", in the order of `HEADERS`."""
    fields = np.empty((MOST_HEADERS + len(_SIZES), 3), np.int64)  # rank, start, stop
    count = seen = 0
    at, is_open, envelope, is_broken = start, False, start, False
    while at < stop and not _ends_line(raw[at]):
        end = _line_end(raw, at, stop)
        if raw[at] == _SPACE or raw[at] == _TAB:
            if is_open:
                fields[count - 1, 2] = end
            envelope = start
        else:
            name_end, value = _name_and_value(raw, at, end)
            if value < 0 and not _is_envelope(raw, at, end):
                is_broken = True
                break
            rank, envelope = (_rank(raw, at, name_end), start) if value >= 0 else (-1, at)
            is_open = rank >= 0 and (count < MOST_HEADERS or not seen >> rank & 1)
            if is_open:
                fields[count, 0], fields[count, 1], fields[count, 2] = rank, value, end
                count, seen = count + 1, seen | 1 << rank
        at = _next_line(raw, end, stop)
    # After the last header, a line such as "From now on" is the body's first.
    body = envelope if envelope > start else at if is_broken else _next_line(raw, at, stop)
    text = np.empty(min(at - start + 3 * count, count * 2 * HEADER_BYTES), np.uint8)
    size = 0
    for rank in range(len(_SIZES)):
        for n in range(count):
            if fields[n, 0] == rank:
                last = min(fields[n, 2], fields[n, 1] + HEADER_BYTES)
                size = _write(raw, rank, fields[n, 1], last, text, size)
    return text[:size], body, is_broken


@inlined()
def _write(raw: bytes, rank: int, start: int, stop: int, text: np.ndarray, size: int) -> int:
    """Plain ASCII has its white space tidied. A value that may need decoding is left `RAW`."""
    is_raw, last = _ALWAYS_RAW[rank], 0
    for at in range(uint64(start), uint64(stop)):
        is_raw |= (raw[at] > 127) | (raw[at] == _ESCAPE) | (raw[at] == _QUERY) & (last == _EQUALS)
        last = raw[at]
    text[size], text[size + 1] = _LF, _RAW
    size += 1 + is_raw
    for n in range(_SIZES[rank]):
        text[size + n] = _NAMES[rank, n]
    size += _SIZES[rank] + 2
    text[size - 2], text[size - 1] = _COLON, _SPACE
    first, after_space = size, True
    for at in range(uint64(start), uint64(stop)):
        is_space = _IS_SPACE[raw[at]] and not is_raw
        text[uint64(size)] = _SPACE if is_space else _CR if raw[at] == _LF else raw[at]
        size += not (is_space and after_space)
        after_space = is_space
    return size - (after_space and size > first)


@inlined()
def _name_and_value(raw: bytes, at: int, end: int) -> tuple[int, int]:
    """Where a line's name ends and its value begins, which is -1 if it is no header."""
    is_word = _A <= _LOWER[raw[at]] <= _Z
    while at < end and _SPACE < raw[at] <= _TILDE and raw[at] != _COLON:
        at += 1
    name_end = at
    while is_word and at < end and raw[at] == _SPACE:  # As in "Subject : a".
        at += 1
    if at == end or raw[at] != _COLON:
        return name_end, -1
    at += 1
    while at < end and (raw[at] == _SPACE or raw[at] == _TAB):
        at += 1
    return name_end, at


@inlined()
def _rank(raw: bytes, start: int, stop: int) -> int:
    for rank in range(len(_SIZES)):
        if _SIZES[rank] == stop - start:
            at = start
            while at < stop and _LOWER[raw[at]] == _NAMES[rank, at - start]:
                at += 1
            if at == stop:
                return rank
    return -1


@inlined()
def _is_envelope(raw: bytes, at: int, end: int) -> bool:
    same = 0
    while same < min(len(_ENVELOPE), end - at) and raw[at + same] == _ENVELOPE[same]:
        same += 1
    return same == len(_ENVELOPE)


@inlined()
def _ends_line(byte: int) -> bool:
    return (byte == _LF) | (byte == _CR)


@inlined()
def _line_end(raw: bytes, at: int, stop: int) -> int:
    while at < stop and not _ends_line(raw[uint64(at)]):
        at += 1
    return at


@inlined()
def _next_line(raw: bytes, end: int, stop: int) -> int:
    is_pair = end + 1 < stop and raw[end] == _CR and raw[end + 1] == _LF
    return min(end + 1 + is_pair, stop)
