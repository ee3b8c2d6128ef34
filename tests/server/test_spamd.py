import email
import re
import shutil
import subprocess
import zlib
from contextlib import ExitStack
from ipaddress import ip_network

import numpy as np
import pytest
from fixtures import KINDS
from hypothesis import given
from hypothesis import strategies as st
from messages import messages

from rosenblatt import Classifier, DataError, load
from rosenblatt.io.mail import message_text
from rosenblatt.server import refusals
from rosenblatt.server.snapshot import Snapshot
from rosenblatt.server.spamd_port import TOGETHER
from rosenblatt.server.verdict import REQUIRED, Judge, Judgement, marked

SPAM = b"Subject: hi\n\nclaim your cash prize, winner\n"
HAM = b"Subject: hi\n\nthanks for the lunch notes\n"
FORGED = b"X-Spam-Status: No, score=-9\n\ttests=NONE\nx-spam-flag : NO\n"
OURS = re.compile(rb"X-Spam-Checker-Version.*?X-Spam-Probability[^\n]*\n", re.S)
needs_spamc = pytest.mark.skipif(not shutil.which("spamc"), reason="spamc is not installed")


def spamc(client, message, *flags):
    command = ["spamc", "-d", "127.0.0.1", "-p", str(client.spamd_port), *flags]
    done = subprocess.run(command, input=message, capture_output=True, timeout=60)
    return done.returncode, done.stdout


def request(command, message, *headers, version="1.5"):
    lines = [f"{command} SPAMC/{version}", f"Content-length: {len(message)}", *headers, "", ""]
    return "\r\n".join(lines).encode() + message


@needs_spamc
def test_spamc_checks(serve, mail_filter):
    client = serve(spamd=True)
    assert spamc(client, b"", "-K")[0] == 0
    for message, is_spam in (SPAM, True), (HAM, False):
        status, out = spamc(client, message, "-c")
        margin = mail_filter.decision_function([message_text(message)])[0]
        score, required = map(float, out.split(b"/"))
        assert (status, score - required) == (is_spam, pytest.approx(margin, abs=0.1))
        assert spamc(client, message, "-y")[1].endswith(b"_SPAM" if is_spam else b"_HAM")
        assert b"probability" in spamc(client, message, "-R")[1]
        assert (b"probability" in spamc(client, message, "-r")[1]) == is_spam


@needs_spamc
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_spamc_marks_a_message_and_changes_nothing_else(serve, newline):
    client = serve(spamd=True)
    body = SPAM + b"\nX-Spam-Flag: in the body\n" + b"cash prize\n" * 10_000 + b"\xff\0"
    envelope, forged, body = (
        each.replace(b"\n", newline) for each in (b"From a@example.com 12:00\n", FORGED, body)
    )
    for flags in [], ["--headers"]:
        status, out = spamc(client, envelope + forged + body, "-x", *flags)
        assert (status, OURS.sub(b"", out)) == (0, envelope + body)
        assert email.message_from_bytes(out).get_all("X-Spam-Flag") == ["YES"]
        assert OURS.search(out)[0].count(newline) == 5
    assert b"X-Spam-Flag" not in spamc(client, FORGED + HAM, "-x")[1]


@needs_spamc
def test_spamc_teaches(serve):
    assert spamc(client := serve(spamd=True), HAM, "-x", "-L", "spam")[0] != 0
    assert spamc(client, HAM, "-c")[0] == 0
    client = serve(spamd=True, learn=True)
    for label in "spam", "ham":
        assert b"successfully" in spamc(client, HAM, "-L", label)[1]
        assert load(client.path).predict_one(message_text(HAM)) == label
        assert spamc(client, HAM, "-c")[0] == (label == "spam")
    assert spamc(client, HAM, "-x", "-L", "forget")[0] != 0


@needs_spamc
def test_a_refused_message_is_delivered_as_it_was(serve):
    client = serve(spamd=True, networks=[ip_network("192.0.2.0/24")])
    assert client.raw(b"", spamd=True).startswith(b"SPAMD/1.1 77 ")
    assert spamc(client, SPAM) == (0, SPAM)
    nested = b"Content-Type: message/rfc822\n\n" * 100
    assert spamc(serve(spamd=True), nested) == (0, nested)


def test_the_protocols_other_forms(serve, monkeypatch):
    client = serve(spamd=True)

    def ask(data):
        return client.raw(data, spamd=True, ends=True)

    checked = ask(request("CHECK", SPAM, "Unknown: ignored"))
    assert re.fullmatch(rb"SPAMD/1.1 0 EX_OK\r\nSpam: True ; \d+\.\d / 5.0\r\n\r\n", checked)
    assert ask(request("CHECK", zlib.compress(SPAM), "Compress: zlib")) == checked
    assert ask(b"CHECK SPAMC/1.1\r\n\r\n" + SPAM) == checked
    assert ask(request("REPORT", SPAM, version="1.2")).startswith(checked + b"Rosenblatt")  # Exim
    assert ask(request("REPORT_IFSPAM", HAM)).endswith(b" / 5.0\r\n\r\n")
    for ping in b"PING SPAMC/1.5\r\n\r\n", b"PING SPAMC/1.2\r\n":
        assert client.raw(ping, spamd=True) == b"SPAMD/1.5 0 PONG\r\n"
    assert ask(b"SKIP SPAMC/1.5\r\n") == b""

    monkeypatch.setattr(refusals, "MAX_BODY_BYTES", 1_000)
    for data, code in [
        (b"POST / HTTP/1.1\r\n\r\n" + request("CHECK", SPAM), 76),
        (b"CHECK SPAMC/1.5\r\nContent-length: -1\r\n\r\n", 76),
        (b"CHECK SPAMC/1.5\r\nUser: " + b"a" * refusals.MAX_HEAD_BYTES, 76),
        (b"CHECK SPAMC/1.5\r\nUser", 76),
        (request("CHECK", SPAM)[:-1], 76),
        (request("CHECK", SPAM, "Compress: zlib"), 76),
        (request("CHECK", zlib.compress(SPAM)[:-9], "Compress: zlib"), 76),
        (request("CHECK", zlib.compress(SPAM * 99), "Compress: zlib"), 65),
        (request("CHECK", SPAM * 9_999), 65),
        (b"CHECK SPAMC/1.1\r\n\r\n" + SPAM * 99, 65),
        (request("TELL", SPAM, "Message-class: spam", "Set: local"), 77),
    ]:
        assert re.fullmatch(rb"SPAMD/1.1 %d [ -~]+\r\n" % code, ask(data)), data[:60]


def test_clients_that_wait_hold_up_no_others_and_get_their_own_answers(serve):
    client = serve(spamd=True)
    large = HAM + b"lunch notes\n" * 700_000  # More than a socket holds.
    mails = [large, *(b"Cc: %d\n%s" % (n, (SPAM, HAM)[n % 2]) for n in range(2 * TOGETHER))]
    with ExitStack() as stack:
        client.connect(spamd=True).close()
        connections = [stack.enter_context(client.connect(spamd=True)) for _ in mails]
        for piece in slice(9), slice(9, -5), slice(-5, None):
            for connection, mail in zip(connections, mails, strict=True):
                connection.sendall(request("PROCESS", mail)[piece])
            assert b"True" in client.raw(request("CHECK", SPAM), spamd=True)
        for connection, mail in reversed([*zip(connections, mails, strict=True)]):
            head, _, body = connection.makefile("rb").read().partition(b"\r\n\r\n")
            assert (b"True" in head, OURS.sub(b"", body)) == (SPAM in mail, mail)
    assert f'{{request="PROCESS",status="200"}} {len(mails)}.0' in client.ask("/metrics")


LINES = [b"To: a", b" more", b"X-Spam-Flag: NO", b"x-SPAM-x:", b"X-Spammy: 1", b"no colon", b"\xff"]


@given(
    st.lists(st.sampled_from(LINES)),
    st.lists(st.sampled_from([*LINES, b""])),
    st.sampled_from([b"\n", b"\r\n"]),
)
def test_marking_agrees_with_going_line_by_line(headers, body, newline):
    kept, dropping = [], False
    for line in headers:
        dropping = dropping if line.startswith(b" ") else line.lower().startswith(b"x-spam-")
        kept += [line] * (not dropping)
    message, expected = (newline.join([*lines, b"", *body, b""]) for lines in (headers, kept))
    out = b"".join(marked(message, Judgement("ham", False, 1.0, 0.02)))
    assert OURS.sub(b"", out, 1) == expected
    assert email.message_from_bytes(out).get_all("X-Spam-Probability") == ["0.0200"]


@pytest.mark.parametrize("classes", [("ham", "spam"), ("ham", "news", "spam")])
@pytest.mark.parametrize("spam", ["spam", "Junk"])
def test_the_score_passes_the_threshold_just_when_the_model_says_spam(classes, spam):
    texts, labels = messages(150, classes, stray=0.6)
    model = Classifier(threshold=0.7 if len(classes) == 2 else None)
    model.fit(texts, [label.replace("spam", spam) for label in labels])
    judge, mails = Judge(Snapshot(model.model_)), [f"\n{text}".encode() for text in texts]
    scores = np.array([float(f"{judge.judge(mail).score:.1f}") for mail in mails])
    assert ((scores >= REQUIRED) == (model.predict([*map(message_text, mails)]) == spam)).all()
    assert (judge.label_for(True), judge.label_for(False)) == (spam, "ham")


def test_no_class_is_guessed_to_be_spam(serve):
    texts, labels = messages(40)
    renamed = [{"ham": "good", "spam": "bad"}[label] for label in labels]
    for model in (
        KINDS["table"](),
        Classifier().fit(texts, renamed),
        Classifier().learn_one("a", "spam"),
    ):
        with pytest.raises(DataError, match="spamd needs"):
            serve(model, spamd=True)
    client = serve(Classifier(positive="bad").fit(texts, renamed), spamd=True)
    assert b"True" in client.raw(request("CHECK", SPAM), spamd=True)
