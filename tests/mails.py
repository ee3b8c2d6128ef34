"""Raw e-mails, and seeded damage to them."""

import os
from email.message import EmailMessage

PLAIN = b"From: ann@example.com\nSubject: Lunch\n\nAt noon?\n"
PIECES = [
    *(b"\n", b"\r", b"\0", b"\xff", b"=?", b"?=", b'"', b";", b"*", b"*0*=", b"'", b"--", b"\x1b"),
    *(b"\n\n", b"\n ", b"\nFrom ", b"\n--b0\n", b"\n--b1--\n", b"\nTo:", b"a" * 2_100),
    *(b"\nContent-Type: message/rfc822\n", b"\nContent-Transfer-Encoding: uuencode\n"),
    *(b"\nContent-Type: message/delivery-status\n", b"\nContent-Type: text/html\n"),
    *(b"\nContent-Type: multipart/digest; boundary=b0\n", b"\nCc:" * 120, b"<a href=", b"<!--"),
]
# For a long run of the fuzz tests, this many times their usual number of inputs.
FUZZ_TIMES = int(os.environ.get("FUZZ_TIMES", 1))


def nested(depth):
    level = b"Content-Type: multipart/mixed; boundary=b%d\n\n--b%d\n"
    return b"".join(level % (i, i) for i in range(depth)) + b"\ncore\n"


def with_everything():
    message = EmailMessage()
    message["Subject"], message["From"] = "Grüße 你好", "Zoë <zoe@example.com>"
    message.set_content("Déjà vu", charset="latin-1", cte="quoted-printable")
    message.add_alternative("<p>便宜</p>", subtype="html", charset="gb2312", cte="base64")
    message.add_attachment(b"SECRET", "application", "zip", filename="invoice.zip")
    for n, part in enumerate(part for part in message.walk() if part.is_multipart()):
        part.set_boundary(f"b{n}")
    return bytes(message)


MAILS = [with_everything(), nested(3), PLAIN, PLAIN.replace(b"\n", b"\r\n")]


def mutated(random, raw, pieces=PIECES, most=8):
    raw = bytearray(raw)
    for _ in range(random.randint(1, most)):
        at = random.randint(0, len(raw))
        raw[at : at + random.choice([0, 1, 9])] = random.choice(pieces)
    return bytes(raw)
