"""`rosenblatt serve` beside FastAPI, and under a long mixed load."""

import asyncio
import tempfile
import time
from pathlib import Path

import joblib
import numpy as np
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import rosenblatt
from benchmarks import peer_scripts
from benchmarks.clients import (
    Conversation,
    cpu_seconds,
    http_times,
    post,
    serving,
    started,
)
from benchmarks.measure import DATA, Timing

PEER = "FastAPI + scikit-learn"
CLIENTS, REQUESTS = 50, 100_000
# One request in so many is a correction, and one in so many is bad.
CORRECTING, BAD = 500, 20


def one_row(folder):
    table = rosenblatt.read(DATA / "adult.data")
    rosenblatt.save(rosenblatt.Classifier().fit(table.X, table.y), model := folder / "adult.model")
    columns = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    pipeline = make_pipeline(columns, LogisticRegression()).fit(table.X.to_pandas(), table.y)
    joblib.dump(pipeline, theirs := folder / "adult.joblib")
    requests = [post("/predict", {"rows": [row]}) for row in table.X.head(8_000).to_dicts()]

    def figures(running, requests):
        with running as (server, port):
            http_times(port, requests[:50])
            alone, before = http_times(port, requests), cpu_seconds(server)
            busy = sum(http_times(port, requests, connections=8))
            cpu = cpu_seconds(server) - before
        return *np.quantile(alone, [0.5, 0.99]), busy / len(requests), cpu / len(requests)

    ours = figures(serving(model), requests)
    peer = figures(started("-c", peer_scripts.FASTAPI, theirs), requests[:800])
    for n, figure in enumerate(["median", "p99", "8 clients, time for each", "server's CPU"]):
        rates = f"{1 / ours[n]:,.0f} against {1 / peer[n]:,.0f} a second" if n == 2 else ""
        yield Timing(f"one JSON row of Adult, {figure}", ours[n], PEER, peer[n], rates)


class MixedLoad:
    """Each answer is kept with the corrections acknowledged before it was asked for, and those
    sent before it came. It must be the answer of one of the models between."""

    def __init__(self, server, texts, labels):
        self.server, self.texts, self.labels = server, texts, labels
        self.numbers, self.turn = iter(range(REQUESTS)), asyncio.Lock()
        self.sent, self.acknowledged, self.answers, self.memory, self.faults = [], 0, [], [], 0
        bodies = b"{", {"rows": [[1, 2]]}, {"rows": ["a"], "labels": ["no such class"]}
        self.bad = [post(path, body) for path in ("/predict", "/learn") for body in bodies]

    async def run(self, port):
        await asyncio.gather(*(self.client(port) for _ in range(CLIENTS)))

    async def client(self, port):
        conversation = await Conversation().open(port)
        for n in self.numbers:
            if n % 1_000 == 0:
                self.memory.append(self.server.memory_info().rss / 1e6)
            if n % CORRECTING == 1:
                await self.correct(conversation, n // CORRECTING)
            elif n % BAD == 0:
                status, _ = await conversation.ask(self.bad[n // BAD % len(self.bad)])
                self.faults += status not in (400, 422)
            else:
                first, text = self.acknowledged, n % len(self.texts)
                _, found = await conversation.ask(post("/predict", {"rows": [self.texts[text]]}))
                self.answers.append(
                    (text, first, len(self.sent), *found["predictions"][0].values())
                )
        conversation.writer.close()

    async def correct(self, conversation, text):
        async with self.turn:  # So that their order is known.
            self.sent.append(lesson := ([self.texts[text]], [self.labels[text]]))
            status, _ = await conversation.ask(
                post("/learn", {"rows": lesson[0], "labels": lesson[1]})
            )
            self.faults += status != 200
            self.acknowledged += 1


def mixed_load(folder):
    table = rosenblatt.read(DATA / "SMSSpamCollection")
    texts, labels = table.X.to_series().to_list(), table.y.to_list()
    model = rosenblatt.Classifier().fit(texts[499:], labels[499:])
    rosenblatt.save(model, path := folder / "sms.model")
    with serving(path, "--learn") as (server, port):
        load, start = MixedLoad(server, texts[:499], labels), time.perf_counter()
        asyncio.run(load.run(port))
        spent = time.perf_counter() - start
    chances = [model.predict_proba(load.texts)]
    chances += [model.correct(*lesson).predict_proba(load.texts) for lesson in load.sent]
    chances, classes = np.array(chances), model.classes_.tolist()
    wrong = sum(
        np.abs(chances[first : last + 1, text, classes.index(label)] - chance).min() > 1e-6
        for text, first, last, label, chance in load.answers
    )
    saved = rosenblatt.load(path)
    assert np.allclose(saved.predict_proba(load.texts), chances[-1])
    quarters = ", ".join(f"{np.median(part):.0f}" for part in np.array_split(load.memory, 4))
    yield f"| {REQUESTS:,} requests from {CLIENTS} clients | |\n|---|--:|"
    yield f"| time | {spent:.0f} s |"
    lost = model.n_rows_ - saved.n_rows_
    yield f"| corrections acknowledged, and lost | {load.acknowledged}, {lost} |"
    yield f"| predictions checked against a replay, and wrong | {len(load.answers):,}, {wrong} |"
    yield f"| bad requests, and unexpected statuses | {REQUESTS // BAD:,}, {load.faults} |"
    yield f"| memory in each quarter of the run | {quarters} MB |"


def run():
    if DATA is None:
        yield "Set ROSENBLATT_DATA to run this."
        return
    with tempfile.TemporaryDirectory() as folder:
        yield from one_row(Path(folder))
        yield from mixed_load(Path(folder))
