import base64

import pytest
from mails import PLAIN, nested, with_everything

from rosenblatt import limits
from rosenblatt.errors import DataError
from rosenblatt.io.mail import message_text


def test_headers_then_body():
    assert message_text(PLAIN) == "from: ann@example.com\nsubject: Lunch\nAt noon?\n"


def test_parts_and_character_sets_are_decoded():
    text = message_text(with_everything())
    for expected in "Grüße 你好", "Zoë", "Déjà vu", "便宜", "invoice.zip":
        assert expected in text
    assert "SECRET" not in text
    assert base64.b64encode(b"SECRET").decode() not in text


def test_html_is_read_as_it_is_seen():
    page = (
        b"<style>p {color: red}</style><p>Vi<!-- x -->ag<b>ra</b> &amp; more</p><p>1 < 2</p>"
        b"<A class=x HREF='http://example.com/buy'>here</a><script>hidden()</script>"
    )
    text = message_text(b"Content-Type: text/html\n\n" + page)
    assert text.splitlines()[1] == "Viagra & more 1 < 2 http://example.com/buy here"


@pytest.mark.parametrize(
    "header",
    [
        b"X-Spam-Status: Yes,\n score=9",
        b"X-Bogosity: Spam",
        b"X-Rosenblatt: spam",
        b"Status: RO",
        b"X-Mozilla-Status: 0001",
        b"X-Gmail-Labels: Spam",
    ],
)
@pytest.mark.parametrize("before", [b"", b"a broken line\n"])
def test_verdicts_do_not_leak(header, before):
    marked = message_text(before + header + b"\n" + PLAIN)
    assert marked.split() == message_text(before + PLAIN).split()


@pytest.mark.parametrize("tag", [b"[SPAM]", b"***SPAM***", b"{Spam?}", b"[Possible Spam 7.1]"])
def test_a_filters_tag_on_the_subject_does_not_leak(tag):
    assert message_text(PLAIN.replace(b"Lunch", tag + b" Lunch")) == message_text(PLAIN)


@pytest.mark.parametrize(
    "start",
    [
        b"",
        b"\xef\xbb\xbf\n\n",
        b"Subject: \xff\xfe =?nonsense?b?!!a?= =?utf-8?q?=ZZ?=\n",
        b"Subject: =?\xff?q?a?= =?a\0?q?a?= =?hex?q?a?=\n\n",
        b"Content-Type: text/plain; charset=unheard-of\n\n",
        b"Content-Type: text/plain; charset=punycode\n\n",
        b"Content-Type: text/plain; charset=utf-7\n\n+2AA- ",
        b"Content-Type: multipart/mixed\n\n",
        b"Content-Type: multipart/mixed; boundary=absent\n\n",
        b"Content-Type: multipart/mixed; boundary*=a; boundary*0=b\n\n",
        b"Content-Type: multipart/mixed; boundary=b\n\n--b\n\n",
        b"Content-Type: nonsense\n\n",
        b"Content-Type: text/html\n\n&#" + b"9" * 5000 + b"; <a <b ",
        b"Received: by a relay\n" * 500 + b"Subject: ",
    ],
    ids=lambda start: ascii(start[:60]),
)
def test_a_malformed_message_still_gives_its_words(start):
    assert b"buy now" in message_text(start + b"buy now").encode()


def test_ten_megabytes():
    assert message_text(PLAIN + b"many words\n" * 10**6 + b"end").endswith("words\nend")


def test_limits(monkeypatch):
    assert "core" in message_text(nested(limits.MAX_MIME_DEPTH))
    for raw in nested(limits.MAX_MIME_DEPTH + 1), b"Content-Type: message/rfc822\n\n" * 5000:
        with pytest.raises(DataError, match="nest"):
            message_text(raw)
    with pytest.raises(DataError, match="parts"):
        message_text(nested(1) + b"--b0\n\npart\n" * limits.MAX_MIME_PARTS)
    monkeypatch.setattr(limits, "MAX_MESSAGE_BYTES", len(PLAIN))
    assert "noon" in message_text(PLAIN)
    with pytest.raises(DataError, match="larger"):
        message_text(PLAIN + b"!")


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("windows-874", "cp874", "สวัสดี"),
        ("iso-8859-8-i", "iso8859-8", "שלום"),
        ("Shift_JIS", "cp932", "①髙橋"),
        ("ks_c_5601-1987", "cp949", "똠방각하"),
        ("gb2312", "gb18030", "镕㐀"),
        ("iso-2022-jp", "iso2022_jp", "日本語"),
        ("iso-8859-1", "cp1252", "“Grüße”"),
        ("cp850", "cp850", "Grüße"),
        ("us-ascii", "utf-8", "Grüße"),
        ("unknown-8bit", "cp1251", "Большие скидки сегодня"),
    ],
)
def test_character_sets_of_the_body_and_of_raw_headers(label, codec, text):
    raw = f"Subject: {text}\nContent-Type: text/plain; charset={label}\n\n{text}".encode(codec)
    assert message_text(raw).splitlines()[1:] == [f"subject: {text}", text]


@pytest.mark.parametrize(
    "headers",
    [
        b"Content-Type: text/html\nContent-Transfer-Encoding: base64 ",
        b'Content-Type: text/html\nContent-Transfer-Encoding:\n "BASE64";',
        b"Content-Type : text/html\nContent-Transfer-Encoding : base64 (sic)",
        b"Content-Type: text/html charset=utf-8\nContent-Transfer-Encoding: base64",
    ],
)
def test_lax_headers(headers):
    assert message_text(headers + b"\n\n" + base64.b64encode(b"<p>buy</p>")).endswith("\nbuy")


@pytest.mark.parametrize("kind", [b"message/rfc822", b"text/plain"])
def test_the_message_inside_spamassassins_report(kind):
    report = b"Content-Type: multipart/mixed; boundary=b\n\n--b\n\nIt is possible spam.\n--b\n"
    inside = b"Content-Type: %s; x-spam-type=original\n\n%s\n--b--\n" % (kind, PLAIN)
    assert message_text(report + inside) == message_text(PLAIN)
