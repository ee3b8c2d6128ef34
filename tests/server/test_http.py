import json
import logging
from ipaddress import ip_address, ip_network

import numpy as np
import polars as pl
import pytest
from fixtures import KINDS, ROWS, X, Y
from openapi_spec_validator import validate
from sources import bent

from rosenblatt import AdalineSGDRegressor, Classifier, DataError, Perceptron, Regressor, load, save
from rosenblatt.io.mail import message_text
from rosenblatt.server import live_model, refusals
from rosenblatt.server.access import Access
from rosenblatt.server.refusals import Refusal
from rosenblatt.server.snapshot import FEW_ROWS, Snapshot

MAIL = b"Subject: hi\nContent-Type: text/html\n\n<b>claim</b> your cash prize"
TOKEN = "0123456789abcdef"


def assert_answers(found, model, rows):
    expected = model.predict(rows).tolist()
    expected = expected if hasattr(model, "classes_") else pytest.approx(expected)
    assert [each["prediction"] for each in found] == expected
    chances = [each["probability"] for each in found]
    if isinstance(model, Classifier):
        codes, expected = model.predict_codes(rows)
        assert chances == pytest.approx(expected[np.arange(len(codes)), codes], abs=1e-6)
    else:
        assert chances == [None] * len(rows)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_every_kind_of_model_answers_as_predict_does(serve, monkeypatch):
    monkeypatch.setattr(live_model, "LOADING_SECONDS", 120)  # Loading may have to compile.
    client = serve()
    for kind, rows in ROWS.items():
        save(model := KINDS[kind](), client.path)
        for batch in rows[:1], rows, rows * 3:
            assert_answers(client.ask("/predict", {"rows": batch})["predictions"], model, batch)
        assert len(rows) <= FEW_ROWS < len(batch)


def test_single_rows_with_units_gaps_and_other_spellings(serve):
    random = np.random.default_rng(0)
    frame, y, _ = bent(600, random)
    codes = random.choice(["02134", "00501", "10001"], len(y))
    frame = frame.with_columns(code=codes)
    model = Classifier().fit(frame, np.where(codes == "02134", y[0], y))
    client, first = serve(model), frame.columns[0]
    assert model.n_units_
    changes = [{}, {first: None}, {first: "0.5"}, {"code": 2134}, {"code": " 501"}, {"code": "?"}]
    for n, row in enumerate(frame.head(30).to_dicts()):
        row |= changes[n % len(changes)]
        assert_answers(client.ask("/predict", {"rows": [row]})["predictions"], model, [row])


def test_features_by_index_and_by_name(serve):
    client = serve(model := KINDS["sparse"]())
    rows = [{str(j): x for j, x in enumerate(row) if x} | {"999": 1} for row in ROWS["sparse"]]
    assert_answers(client.ask("/predict", {"rows": rows})["predictions"], model, ROWS["sparse"])
    for bad in {"x": 1}, {"1": "a"}, {"1": 10**200}, {"9" * 9: 1}, [1, 2], "text":
        client.ask("/predict", {"rows": [bad]}, status=422)

    frame = pl.DataFrame(X, ["a", "b", "c"])
    client, rows = serve(model := Perceptron().fit(frame, Y)), frame["c", "b", "a"].to_dicts()
    assert_answers(client.ask("/predict", {"rows": rows})["predictions"], model, frame)
    assert "'b'" in client.ask("/predict", {"rows": [{"a": 1, "c": 2}]}, status=422)["error"]
    assert "bare" in client.ask("/explain", {"rows": rows[:1]}, status=422)["error"]


def test_mail_text_and_explanations(serve, mail_filter):
    client, text = serve(), message_text(MAIL)
    for body, kind in (MAIL, "message/rfc822"), (text, "text/plain; charset=utf-8"):
        assert_answers(client.ask("/predict", body, kind)["predictions"], mail_filter, [text])
    long = text * (refusals.SMALL_BYTES // len(text) + 1)
    assert_answers(client.ask("/predict", long, "text/plain")["predictions"], mail_filter, [long])
    (row,) = client.ask("/explain", MAIL, "message/rfc822")["rows"]
    parts = {part["value"]: part["contribution"] for part in row["contributions"]}
    assert max(parts, key=parts.get) in ("claim", "cash", "prize")
    assert sum(parts.values()) == pytest.approx(mail_filter.decision_function([text])[0], abs=1e-5)


def test_health_metrics_and_description(serve):
    client = serve()
    health = {"status": "ok", "classes": ["ham", "spam"], "columns": ["text"], "learning": False}
    assert client.ask("/health") == health
    client.labels("cash prize", "claim cash", "lunch notes")
    client.ask("/secret-words", status=404)
    metrics = client.ask("/metrics")
    assert 'rosenblatt_predictions_total{class="spam"} 2.0' in metrics
    assert 'rosenblatt_request_seconds_count{request="/predict",status="200"} 1.0' in metrics
    assert "secret" not in metrics
    validate(description := client.ask("/openapi.json"))
    assert {*description["paths"]} == {"/predict", "/learn", "/explain", "/health", "/metrics"}


def test_bad_requests_are_refused_with_their_cause(serve):
    client, row = serve(KINDS["table"]()), ROWS["table"][1]
    for body, status, words in [
        (b"{", 400, "truncated"),
        (b'{"rows": ["\xff"]}', 400, "UTF-8"),
        (b'{"rows": ' + b"[" * 100_000, 400, "array"),
        ({"rows": []}, 400, "length"),
        ({"row": [row]}, 400, "unknown field `row`"),
        ({"rows": ["a text"]}, 422, "not a text"),
        ({"rows": [[1, 2]]}, 422, "2 values"),
        ({"rows": [{"sise": 1}]}, 422, "none of the model's columns"),
        ({"rows": [row, row | {"size": "big"}]}, 422, "Row 2, column 'size'"),
        ({"rows": [row | {"size": 10**400}]}, 422, "size"),
        ({"rows": [row | {"size": 1e200}]}, 422, "size"),
        ({"rows": [{}] * (refusals.MAX_ROWS + 1)}, 413, "10,000 rows"),
    ]:
        assert words in client.ask("/predict", body, status=status)["error"]
    client.ask("/explain", {"rows": [{}] * (refusals.MAX_EXPLAINED_ROWS + 1)}, status=413)
    client.ask("/predict", status=405)
    for _ in range(2):
        (note,) = client.ask("/predict", {"rows": [row | {"size": 1e9}]})["notes"]
        assert "far outside" in note


def test_a_failure_is_logged_without_the_text(serve, monkeypatch, caplog):
    client = serve()
    monkeypatch.setattr(Snapshot, "explain", lambda self, rows: {}[rows[0]])
    with caplog.at_level(logging.INFO):
        answer = client.ask("/explain", {"rows": ["private words"]}, status=500)
    assert "KeyError" in caplog.text
    assert "private" not in caplog.text + answer["error"]


def test_web_pages_can_neither_read_nor_teach(serve):
    client, lesson = serve(learn=True), {"rows": ["lunch"], "labels": ["spam"]}
    before = client.path.read_bytes()
    for headers in [
        {"Origin": "https://example.com"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Host": f"example.com:{client.port}"},
        {"Host": "127.0.0.1.example.com"},
    ]:
        client.ask("/health", status=403, **headers)
        client.ask("/learn", lesson, status=403, **headers)
    for kind in "text/plain", "application/x-www-form-urlencoded", "multipart/form-data", "":
        client.ask("/learn?label=spam", lesson, kind, status=415)
    client.ask("/health", Host=f"localhost:{client.port}", Sec_Fetch_Site="none")
    assert client.path.read_bytes() == before


def test_a_token_guards_every_path(serve):
    client = serve(token=TOKEN)
    for path in "/health", "/metrics", "/openapi.json", "/other":
        for shown in "", TOKEN, f"Bearer {TOKEN}0", "Bearer é":
            client.ask(path, status=401, Authorization=shown)
    client.ask("/health", Authorization=f"Bearer {TOKEN}", Host="mail.example.com")


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1"])
def test_the_rules_for_other_hosts(host):
    host, networks = ip_address(host), [ip_network("192.0.2.0/24")]
    for access, words in [
        (Access(host, None, networks), "needs a token"),
        (Access(host, "short", networks), "16 or more"),
        (Access(host, TOKEN), "--allow"),
    ]:
        with pytest.raises(DataError, match=words):
            access.check(with_spamd=True)
    (access := Access(host, TOKEN, networks)).check(with_spamd=True)
    access.admit_spamd("192.0.2.7")
    for peer in "198.51.100.7", "2001:db8::1":
        with pytest.raises(Refusal):
            access.admit_spamd(peer)


def test_limits_of_size(serve, monkeypatch):
    client = serve()
    head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/plain\r\n"
    announced = head + b"Connection: close\r\nContent-Length: 99999999\r\n\r\n"
    assert client.raw(announced).startswith(b"HTTP/1.1 413")
    for end in b"", b"\r\n\r\n":
        long = head + b"X: " + b"a" * refusals.MAX_HEAD_BYTES + end
        assert client.raw(long).startswith(b"HTTP/1.1 400")
    monkeypatch.setattr(refusals, "MAX_BODY_BYTES", 100)
    client.ask("/predict", iter([b"a" * 60] * 2), "text/plain", status=413)


def test_limits_of_connections_and_time(serve, monkeypatch):
    client = serve(spamd=True)
    monkeypatch.setattr(refusals, "MAX_CONNECTIONS", 1)
    for spamd, refusal in (False, b"HTTP/1.1 503"), (True, b"SPAMD/1.1 75"):
        with client.connect(spamd):
            assert client.raw(b"", spamd).startswith(refusal)
    monkeypatch.undo()
    monkeypatch.setattr(refusals, "PATIENCE_SECONDS", 0.05)
    post = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/plain\r\n"
    for start in b"", post, post + b"Content-Length: 9\r\n\r\nhalf":
        assert client.raw(start) == b""
    for start in b"", b"CHECK SPAMC/1.5\r\nContent-length: 9\r\n\r\nhalf":
        assert client.raw(start, spamd=True) == b""


def test_learning(serve):
    lesson = {"rows": ["lunch at the zoo"], "labels": ["Junk"]}
    assert "--learn" in serve().ask("/learn", lesson, status=403)["error"]
    client = serve(learn=True)
    before = client.path.read_bytes()
    for bad, words in [
        (["spma"], "Did you mean 'spam'"),
        (["spam"] * 2, "2 labels"),
        ([" "], "blank"),
    ]:
        assert words in client.ask("/learn", lesson | {"labels": bad}, status=422)["error"]
    client.ask("/learn", MAIL, "message/rfc822", status=400)
    assert client.path.read_bytes() == before

    assert client.ask("/learn", lesson) == {
        "rows": 1,
        "accuracy": 0,
        "now_right": 1,
        "new_classes": [],
    }
    learned = client.ask("/learn?label=news&new_class=true", MAIL, "message/rfc822")
    assert learned["new_classes"] == ["news"]
    rows = [*lesson["rows"], message_text(MAIL)]
    assert client.labels(*rows) == load(client.path).predict(rows).tolist() == ["spam", "news"]


@pytest.mark.parametrize("kind", ["perceptron", "table", "sparse"])
def test_other_models_learn_as_they_do_in_python(serve, kind):
    client, rows = serve(KINDS[kind](), learn=True), ROWS[kind]
    model, labels = load(client.path), Y[6:12]
    client.ask("/learn", json.dumps({"rows": rows, "labels": labels.tolist()}))
    getattr(model, "correct", model.partial_fit)(rows, labels)
    assert load(client.path).decision_function(rows) == pytest.approx(model.decision_function(rows))


def test_a_bare_regressor(serve):
    y = X @ [1.0, 2.0, 3.0]
    client, rows = serve(model := AdalineSGDRegressor(eta0=0.01).fit(X, y), learn=True), X.tolist()
    assert client.labels(*rows) == pytest.approx(model.predict(X))
    for labels in ["a"] * len(X), [10**400] * len(X):
        client.ask("/learn", {"rows": rows, "labels": labels}, status=422)
    wild = {"rows": (X * 1e40).tolist(), "labels": y.tolist()}
    assert "diverge" in client.ask("/learn", wild, status=422)["error"]
    receipt = client.ask("/learn", {"rows": rows, "labels": (y + 5).tolist()})
    assert receipt == {"rows": len(X), "rmse": pytest.approx(5, abs=0.1)}
    assert client.labels(*rows) == pytest.approx(model.partial_fit(X, y + 5).predict(X))


def test_a_regressor(serve):
    rows, y = pl.DataFrame(X, ["a", "b", "c"]).to_dicts(), X @ [1.0, 2.0, 3.0] + Y
    client = serve(model := Regressor().fit(rows, y), learn=True)
    for batch in rows[:2], rows:
        found = pl.DataFrame(client.ask("/predict", {"rows": batch})["predictions"])
        assert found["prediction"].to_numpy() == pytest.approx(model.predict(batch))
        assert found["low", "high"].to_numpy() == pytest.approx(model.predict_interval(batch))
    (explained,) = client.ask("/explain", {"rows": rows[:1]})["rows"]
    assert explained["score"] == pytest.approx(explained["prediction"])
    client.ask("/learn", {"rows": rows[:1], "labels": ["much"]}, status=422)
    receipt = client.ask("/learn", {"rows": rows[:1], "labels": [50]})
    assert receipt == {"rows": 1, "rmse": pytest.approx(50 - model.predict(rows)[0])}
    assert client.labels(*rows) == pytest.approx(model.partial_fit(rows[:1], [50]).predict(rows))
    assert "rosenblatt_predictions_total{" not in client.ask("/metrics")
