"""The server shares its file with other writers, and loses nothing."""

import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from messages import messages

from rosenblatt import Classifier, load, save
from rosenblatt.atomic import locked
from rosenblatt.cli import main
from rosenblatt.server import refusals

WORDS = ["zebra quartz", "violin fjord", "kayak jumbo", "oxygen whisk", "pixel vodka", "gizmo fuzz"]
TEXTS = [f"lunch {words}" for words in WORDS]


def lesson(text):
    return {"rows": [text], "labels": ["spam"]}


def test_corrections_from_the_server_and_from_learn_all_hold_and_can_be_undone(serve, tmp_path):
    client = serve(learn=True)
    before = client.path.read_bytes()

    def correct(n):
        if n % 2:
            return client.ask("/learn", lesson(TEXTS[n]))
        (file := tmp_path / f"{n}.csv").write_text(f"text\n{TEXTS[n]}\n")
        return main(["learn", str(client.path), str(file), "--as", "spam", "--header"])

    with ThreadPoolExecutor(3) as pool:
        odd = pool.map(correct, [1, 3, 5])
        assert [correct(n) for n in (0, 2, 4)] == [0] * 3
        assert [each["now_right"] for each in odd] == [1] * 3
    assert (client.labels(*TEXTS), load(client.path).n_rows_) == (["spam"] * 6, 206)
    assert [main(["learn", str(client.path), "--undo"]) for _ in TEXTS] == [0] * 6
    assert (client.labels(*TEXTS), client.path.read_bytes()) == (["ham"] * 6, before)


def test_a_new_model_is_picked_up_and_a_damaged_one_is_not(serve):
    client = serve(learn=True)
    whole = client.path.read_bytes()
    for damage in lambda: client.path.write_bytes(whole[:-99]), client.path.unlink:
        damage()
        assert (client.labels("cash prize"), client.ask("/health")["status"]) == (["spam"], "stale")
        client.ask("/learn", lesson("a"), status=503)
        assert not client.path.exists() or client.path.read_bytes() == whole[:-99]
    save(Classifier().fit(*messages(40, ("ham", "news"))), client.path)
    assert (client.labels("storm election"), client.ask("/health")["status"]) == (["news"], "ok")


def test_predictions_go_on_while_a_correction_waits_for_the_lock(serve, monkeypatch):
    client = serve(learn=True)
    with ThreadPoolExecutor(1) as pool:
        with locked(client.path):
            with monkeypatch.context() as patch:
                patch.setattr(refusals, "PATIENCE_SECONDS", 0.5)
                assert "lock" in client.ask("/learn", lesson(TEXTS[1]), status=503)["error"]
            waiting = pool.submit(client.ask, "/learn", lesson(TEXTS[0]))
            assert (client.labels(TEXTS[0]), waiting.done()) == (["ham"], False)
        waiting.result()
    monkeypatch.setattr(refusals, "MAX_WAITING_CORRECTIONS", 0)
    assert "waiting" in client.ask("/learn", lesson(TEXTS[1]), status=503)["error"]
    assert load(client.path).n_rows_ == 201


def test_a_full_disk_changes_neither_the_file_nor_the_answers(serve, monkeypatch):
    client = serve(learn=True)
    before = client.path.read_bytes()

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    client.ask("/learn", lesson(TEXTS[0]), status=503)
    assert (client.labels(TEXTS[0]), client.path.read_bytes()) == (["ham"], before)


@pytest.fixture
def process(tmp_path, mail_filter, client_of):
    save(mail_filter, path := tmp_path / "m")
    flags = ["--port", "0", "--spamd-port", "0", "--learn"]
    command = [sys.executable, "-m", "rosenblatt", "serve", path, *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as started:
        try:
            ports = (re.search(r"^Serving.*127.0.0.1:(\d+)", line) for line in started.stderr)
            ports = filter(None, ports)
            spamd_port, port = int(next(ports)[1]), int(next(ports)[1])
            yield started, client_of(port, spamd_port, path)
        finally:
            started.kill()


@pytest.mark.slow
def test_what_was_acknowledged_survives_a_kill(process):
    (server, client), acknowledged = process, []

    def correct(text):
        with suppress(OSError):
            client.ask("/learn", lesson(text))
            acknowledged.append(text)
            if len(acknowledged) == 3:
                server.kill()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(correct, TEXTS))
    assert len(acknowledged) >= 3
    assert load(client.path).predict(acknowledged).tolist() == ["spam"] * len(acknowledged)
    assert main(["learn", str(client.path), "--undo"]) == 0


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="SIGTERM cannot be caught")
def test_sigterm_finishes_what_is_in_flight(process):
    server, client = process
    with client.connect() as http, client.connect(spamd=True) as spamd:
        head = "POST /learn?label=spam HTTP/1.1\r\nHost: localhost\r\nContent-Type: message/rfc822"
        http.sendall(f"{head}\r\nContent-Length: 14\r\n\r\n\nprivate".encode())
        spamd.sendall(b"CHECK SPAMC/1.5\r\nContent-length: 14\r\n\r\n\nprivate")
        client.ask("/health")
        with client.connect() as idle:
            client.ask("/health")
            server.send_signal(signal.SIGTERM)
            assert idle.recv(1) == b""
        for connection, answer in (http, b"HTTP/1.1 200"), (spamd, b"SPAMD/1.1 0 "):
            connection.sendall(b" lunch")
            assert connection.makefile("rb").read().startswith(answer)
    assert (server.wait(60), load(client.path).n_rows_) == (0, 201)
    assert "private" not in server.stderr.read()


def test_what_stops_the_command_from_starting(serve, capfd, monkeypatch, tmp_path):
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    client = serve()
    for words, error in [
        ([client.path, "--port", client.port], f"Cannot listen on port {client.port}"),
        ([__file__, "--learn"], "not a Rosenblatt model"),
        ([client.path, "--token-file", tmp_path / "absent"], "absent"),
    ]:
        assert main(["serve", *map(str, words)]) == 1
        assert error in capfd.readouterr().err
