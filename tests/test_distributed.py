"""Training on a real scheduler with worker processes, all on the loopback address."""

import json
import socket
import subprocess
import sys
from copy import deepcopy

import numpy as np
import polars as pl
import psutil
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import rosenblatt
from rosenblatt import Adaline, AdalineSGD, Classifier, DataError, KernelPerceptron, Perceptron
from rosenblatt.cli import main

pytest.importorskip("distributed")

import dask.array as da
import dask.dataframe as dd
import pandas as pd

from rosenblatt.distributed import connection, dataset, dealing, fit, shards
from rosenblatt.distributed.files import read_files
from rosenblatt.engine.block import Block
from rosenblatt.streaming.files import Files
from rosenblatt.training.fit import fit as fit_dataset

pytestmark = pytest.mark.slow


@pytest.fixture
def small_lanes(monkeypatch):
    """Makes small data mix as large data does."""
    monkeypatch.setattr(shards, "LANE_ROWS", 100)
    monkeypatch.setattr(dataset, "GATHERED_BYTES", 0)


def clouds(n_rows, n_classes=2, by_class=False, seed=0):
    random = np.random.default_rng(seed)
    y = random.integers(n_classes, size=n_rows)
    y = np.sort(y) if by_class else y
    centres = np.random.default_rng(99).normal(size=(n_classes, 8)) * 0.6
    return random.normal(size=(n_rows, 8)) + centres[y], y


def in_parts(X, y, parts):
    rows = -(-len(y) // parts)
    return da.from_array(X, (rows, -1), asarray=False), da.from_array(y, rows)


def weights(model):
    rule = getattr(model, "learner_", model)
    return np.column_stack([rule.coef_, rule.intercept_])


def test_mixing_after_every_epoch_reaches_the_known_answer(client):
    X, y = np.array([[0.0], [3], [1], [2]]), np.array([-1, 1, -1, 1])
    apart = [weights(Perceptron(shuffle=False).fit(X[n : n + 2], y[n : n + 2])) for n in (0, 2)]
    assert np.vstack(apart).tolist() == [[3, -1], [2, -3]]
    assert np.mean(apart, axis=0) @ [1, 1] >= 0
    model = Perceptron(shuffle=False)
    assert fit(model, *in_parts(X, y, 2), client=client) is model
    assert weights(model).tolist() == [[2.5, -3]]
    assert model.stop_reason_ == "converged"


@pytest.mark.parametrize("rule", [Perceptron, AdalineSGD])
@pytest.mark.parametrize("keep", ["last", "average"])
def test_mixing_matches_a_plain_loop(client, rule, keep):
    X, y = clouds(100)
    rows, signs = np.column_stack([X, np.ones(100)]), 2 * y - 1
    mixed, visited = np.zeros(9), []
    for _ in range(3):
        ends = []
        for part in np.split(np.arange(100), [34, 68]):
            w = mixed
            for x, sign in zip(rows[part], signs[part], strict=True):
                push = sign * (sign * (w @ x) <= 0) if rule is Perceptron else sign - w @ x
                w = w + 0.01 * push * x
                visited.append(w)
            ends.append(w * len(part) / 100)
        mixed = sum(ends)
    model = fit(rule(0.01, 3, keep=keep, shuffle=False), *in_parts(X, y, 3), client=client)
    assert weights(model)[0] == pytest.approx(mixed if keep == "last" else np.mean(visited, 0))


@pytest.mark.parametrize(
    "model", [Adaline(), Adaline(1e-4, 5), Adaline(class_weight="balanced")], ids=repr
)
def test_batch_adaline_equals_one_machine(client, model):
    X, y = clouds(900, 3, by_class=True)
    y = np.array(["a", "b", "c"])[y]
    alone = deepcopy(model).fit(X, y)
    fit(model, da.from_array(X, (230, 5)), da.from_array(y, 400), client=client)
    assert weights(model) == pytest.approx(weights(alone), rel=1e-9)
    assert model.history_["loss"] == pytest.approx(alone.history_["loss"])
    assert (model.predict(X) == alone.predict(X)).all()


@pytest.mark.parametrize(("learner", "worth_refitting"), [(Adaline(), 0), (None, 0), (None, 1)])
def test_a_classifier_ends_up_having_learned_every_row(
    client, monkeypatch, learner, worth_refitting
):
    X, y = clouds(25_000, by_class=True)
    alone = Classifier(learner).fit(X, y)
    monkeypatch.setattr("rosenblatt.training.fits.WORTH_REFITTING", worth_refitting)
    model = fit(Classifier(learner), *in_parts(X, y, 4), client=client)
    assert model.n_rows_ == 25_000
    assert weights(model) == pytest.approx(weights(alone), abs=1e-6 if learner else 0.08)


def test_sparse_parts_give_the_dense_model(client, small_lanes):
    X, y = in_parts(*clouds(600, by_class=True), 3)
    models = [
        fit(Perceptron(max_iter=3), rows, y, client=client)
        for rows in (X, X.map_blocks(sparse.csr_array))
    ]
    assert (weights(models[0]) == weights(models[1])).all()


@pytest.mark.parametrize("model", [Perceptron(), AdalineSGD(), Classifier()], ids=repr)
@pytest.mark.parametrize(("parts", "by_class"), [(2, True), (8, False), (16, True)])
def test_accuracy_is_that_of_one_machine(client, monkeypatch, model, parts, by_class):
    monkeypatch.setattr(shards, "LANE_ROWS", 5_000)
    X, y = clouds(40_000, by_class=by_class)
    test = clouds(50_000, seed=1)
    alone = deepcopy(model).fit(X, y).score(*test)
    assert fit(model, *in_parts(X, y, parts), client=client).score(*test) > alone - 0.003


def test_rare_features_survive_mixing(client, monkeypatch):
    monkeypatch.setattr(shards, "LANE_ROWS", 10_000)
    random, n_rows, width = np.random.default_rng(0), 130_000, 20_000
    words = (width ** random.random(n_rows * 20)).astype(np.int32)
    X = sparse.csr_array((np.ones(len(words)), (np.arange(n_rows).repeat(20), words)))
    X.data[:] = 1
    scores = X @ random.normal(size=X.shape[1]) + random.normal(size=n_rows)
    y = scores > np.median(scores)
    train, test = (X[:80_000], y[:80_000]), (X[80_000:], y[80_000:])
    model = fit(Classifier(), *in_parts(*train, 8), client=client)
    assert model.score(*test) > Classifier().fit(*train).score(*test) - 0.003


def test_text_sorted_by_class(client, data_folder):
    table = rosenblatt.read(data_folder / "SMSSpamCollection")
    frame = pd.DataFrame({"text": table.X.to_series().to_list(), "kind": table.y.to_list()})
    train, test = frame[:3_000].sort_values("kind", ignore_index=True), frame[3_000:]
    parts = dd.from_pandas(train, npartitions=8)
    model = fit(Classifier(max_iter=5), parts[["text"]], parts["kind"], client=client)
    alone = Classifier(max_iter=5).fit(train[["text"]], train["kind"])
    accuracies = [each.score(test[["text"]], test["kind"]) for each in (model, alone)]
    assert accuracies[0] > accuracies[1] - 0.003


def test_a_frame_merges_its_statistics(client, tmp_path):
    X, y = clouds(2_000, 3, by_class=True)
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1] * 1e3, "town": ["x", "y"] * 950 + ["z"] * 100})
    frame["kind"] = np.array(["p", "q", "r"])[y]
    parts = dd.from_pandas(frame, npartitions=5)
    parts = parts.map_partitions(lambda part: part[part.index >= 400])  # The first part is empty.
    model = fit(Classifier(max_iter=3), parts.drop(columns="kind"), parts["kind"], client=client)
    alone = Classifier().fit(frame[400:].drop(columns="kind"), frame["kind"][400:])
    assert (model.label_, model.n_rows_) == ("kind", 1_600)
    ours, theirs = (each.explain().sort("class", "feature") for each in (model, alone))
    assert ours["feature"].equals(theirs["feature"])
    assert ours["step"].to_list() == pytest.approx(theirs["step"].to_list())
    rosenblatt.save(model, tmp_path / "model")
    assert (rosenblatt.load(tmp_path / "model").predict(frame) == model.predict(frame)).all()
    rule = fit(Adaline(), parts[["a", "b"]], parts["kind"], client=client)
    assert rule.feature_names_in_.tolist() == ["a", "b"]


@pytest.mark.parametrize("rule", [Perceptron, Classifier])
def test_class_weights_move_the_boundary(client, rule):
    X, y = clouds(2_000)
    found = [
        fit(rule(max_iter=3, class_weight=given), *in_parts(X, y, 2), client=client).predict(X)
        for given in (None, {1: 10})
    ]
    assert found[1].mean() > found[0].mean() + 0.05


def test_rows_move_only_when_classes_call_for_it(client, monkeypatch):
    deals = []
    monkeypatch.setattr(shards, "deal", lambda *given: deals.append(1) or dealing.deal(*given))
    fit(Perceptron(max_iter=1), *in_parts(*clouds(900, 3), 3), client=client)
    by_class = in_parts(*clouds(900, 3, by_class=True), 3)
    fit(Perceptron(max_iter=1, shuffle=False), *by_class, client=client)
    fit(Adaline(max_iter=2), *by_class, client=client)
    assert not deals
    fit(Perceptron(max_iter=2), *by_class, client=client)
    assert deals == [1]


def test_dealing_in_stages_keeps_every_row_and_evens_the_classes(client, monkeypatch):
    monkeypatch.setattr(dealing, "WIDEST_EXCHANGE", 3)
    blocks = [
        client.submit(Block, np.arange(90.0)[:, None] + 90 * n, np.full(90, n, np.int16))
        for n in range(8)
    ]
    dealt = client.gather(dealing.deal(client, blocks, 6))
    assert sorted(np.concatenate([block.X[:, 0] for block in dealt])) == list(range(720))
    assert all((block.X[:, 0] // 90 == block.targets).all() for block in dealt)
    assert [np.bincount(block.targets).tolist() for block in dealt] == [[15] * 8] * 6


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (KernelPerceptron(), "no weights to mix"),
        (Classifier(KernelPerceptron()), "no weights to mix"),
        (Perceptron(keep="pocket"), "all the rows"),
        (Adaline(trace=True), "no one order"),
        (Perceptron(max_updates=5), "no one order"),
        (Perceptron(penalty="l1"), "lose its zeros"),
        (LogisticRegression(), "only Perceptron"),
    ],
)
def test_rules_that_cannot_be_mixed_are_refused(model, reason):
    with pytest.raises(ValueError, match=f"cannot train on a cluster: .*{reason}"):
        fit(model, *in_parts(*clouds(10), 2))


def test_bad_input_is_named_and_leaves_the_model_alone(client):
    X, y = clouds(100)
    model = Perceptron(max_iter=2).fit(X, y)
    before, broken = weights(model), X.copy()
    broken[70, 3] = np.nan
    frame = dd.from_pandas(pd.DataFrame(X).assign(y=y), npartitions=2)
    odd = dd.from_map(lambda name: pd.DataFrame({"a": X[:50, 0], name: X[:50, 1]}), "bc",
                      enforce_metadata=False)  # fmt: skip
    for data, message in [
        ((X, y), "must be a Dask array or frame"),
        (in_parts(broken, y, 2), "Part 1: .*NaN"),
        (in_parts(X, 0 * y, 2), "one class"),
        ((da.from_array(X), y[1:]), "100 rows, but y has 99"),
        ((frame, da.from_array(y, 30)), "2 parts, but y has 4"),
        ((frame, frame["y"].map_partitions(lambda part: part[::-1])), "different indexes"),
        ((odd, da.from_array(y, 50)), "columns disagree: part 1"),
    ]:
        with pytest.raises(ValueError, match=message):
            fit(model, *data, client=client)
        assert (weights(model) == before).all()


def test_without_dask_the_error_says_what_to_install():
    script = "import sys; sys.modules['dask'] = None; import rosenblatt.distributed"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert 'pip install "dask[' in result.stderr


def test_every_port_is_on_the_loopback_address(client):
    processes = map(psutil.Process, [None, *client.run(lambda: psutil.Process().pid).values()])
    sockets = [each for process in processes for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


# The command line.


@pytest.fixture
def folder(tmp_path):
    """Four parts, sorted by class. The last has a new category, and a row with no label."""
    X, y = clouds(4_000, by_class=True)
    towns = ["x", "y"] * 1_950 + ["z"] * 100
    labels = [*np.array(["ham", "spam"])[y[:-1]], None]
    frame = pl.DataFrame(X).with_columns(town=pl.Series(towns), label=pl.Series(labels))
    (tmp_path / "parts").mkdir()
    for n, part in enumerate(frame.iter_slices(1_000)):
        part.write_csv(tmp_path / "parts" / f"{n}.csv")
    return tmp_path / "parts"


def fit_files(model, source, client):
    parts, account = read_files(Files(str(source)), client, lambda *_: None, lambda _: False)
    return Classifier.around(fit_dataset(parts, model.options())), account


def train(capfd, *words, status=0):
    found = main(["train", *map(str, words)])
    out, err = capfd.readouterr()
    assert found == status, err
    return out, err


def test_joining_a_cluster_and_starting_one_give_the_same_model(client, folder, capfd):
    paths = folder.parent / "joined", folder.parent / "started"
    words = [folder / "*.csv", "--epochs", 3, "--json", "-o"]
    out, err = train(capfd, *words, paths[0], "--scheduler", client.scheduler.address)
    result = json.loads(out)
    assert (result["rows"], result["unlabelled_rows"]) == (3_999, 1)
    assert "The label is 'label'" in err
    command = [sys.executable, "-m", "rosenblatt", "train", *words, paths[1], "--workers", 1]
    started = subprocess.run([*map(str, command)], capture_output=True, text=True, check=True)
    assert "distributed" not in started.stderr
    joined, alone = map(rosenblatt.load, paths)
    assert (weights(joined) == weights(alone)).all()
    table = rosenblatt.read(folder).labelled()
    expected = Classifier().fit(table.X, table.y)
    assert joined.schema_.columns == expected.schema_.columns
    assert joined.schema_.label_position == table.label_position
    assert joined.score(table.X, table.y) > expected.score(table.X, table.y) - 0.005


def test_one_large_file_is_cut_into_parts(client, tmp_path, monkeypatch):
    monkeypatch.setattr("rosenblatt.distributed.files.LARGEST_BLOCK", 100_000)
    X, y = clouds(6_000, by_class=True)
    pl.DataFrame(X).with_columns(label=y).write_parquet(tmp_path / "all.parquet")
    model, account = fit_files(Classifier(max_iter=3), tmp_path / "all.parquet", client)
    assert account.pieces > 3
    assert model.n_rows_ == 6_000
    assert model.evaluation_.accuracy > Classifier().fit(X, y).evaluation_.accuracy - 0.03


def test_parts_agree_on_spellings_and_may_lack_a_header(client, tmp_path, monkeypatch):
    rows = {"0": ["a,b,label", *["1,1,ham"] * 70_000], "1": ["2,5,Spam"] * 50}
    for name, lines in (rows | {"2": ["3,4,spam"] * 50, "3": []}).items():
        (tmp_path / f"{name}.csv").write_text("\n".join(lines))
    model, _ = fit_files(Classifier(max_iter=1), tmp_path, client)
    assert (model.classes_.tolist(), model.n_rows_) == (["Spam", "ham"], 70_100)


def test_parts_whose_columns_disagree(client, folder, capfd):
    pl.read_csv(folder / "3.csv").rename({"town": "city"}).write_csv(folder / "3.csv")
    _, err = train(capfd, folder, "--scheduler", client.scheduler.address, status=1)
    assert "columns disagree" in err and "3.csv" in err


def test_a_part_that_the_workers_cannot_find(client, folder, monkeypatch):
    names = [str(folder / "0.csv"), str(folder / "gone.csv")]
    monkeypatch.setattr("rosenblatt.distributed.files.sources_of", lambda *_: names)
    with pytest.raises(DataError, match=r"cannot find the part .*gone\.csv"):
        fit_files(Classifier(), folder, client)


@pytest.mark.parametrize("listens", [False, True])
def test_an_unreachable_scheduler(capfd, monkeypatch, listens):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        if listens:
            deaf.listen()
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        _, err = train(capfd, "iris", "--scheduler", address, status=1)
    assert err.startswith(f"Error: No Dask scheduler answers at {address}")
    assert err.count("\n") == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["iris", "--report", "page.html"], "--report"),
        (["iris", "--rule", "kernel"], "no weights to mix"),
        (["-"], "standard input"),
        (["nowhere/*.csv"], "No files were found"),
    ],
)
def test_mistakes_are_refused_before_a_cluster_starts(capfd, monkeypatch, words, message):
    monkeypatch.setattr(connection, "SpecCluster", None)
    assert message in train(capfd, *words, "--workers", 2, status=1)[1]


# These come last, since one of them leaves the cluster a worker short for a while.


@pytest.fixture(scope="module")
def lone():
    with connection.local_cluster(1) as client:
        yield client


def test_the_memory_is_shared_among_the_workers_not_the_cores(lone):
    from distributed.system import MEMORY_LIMIT

    (limit,) = lone.run(lambda dask_worker: dask_worker.memory_manager.memory_limit).values()
    assert limit == MEMORY_LIMIT


def test_the_model_depends_on_neither_the_workers_nor_their_death(
    client, lone, small_lanes, monkeypatch
):
    X, y = in_parts(*clouds(1_200, 3, by_class=True), 4)
    expected = weights(fit(Classifier(max_iter=3), X, y, client=client))
    assert (weights(fit(Classifier(max_iter=3), X, y, client=lone)) == expected).all()

    whole_round, killed = shards.Shards._round, []

    def interrupted(self, lanes, steps, state, epoch):
        if epoch == 2 and not killed:
            holder = next(iter(client.who_has(self.blocks[:1]).values()))[0]
            killed.append(client.run(lambda: psutil.Process().pid, workers=[holder])[holder])
            psutil.Process(killed[0]).kill()
        return whole_round(self, lanes, steps, state, epoch)

    monkeypatch.setattr(shards.Shards, "_round", interrupted)
    assert (weights(fit(Classifier(max_iter=3), X, y, client=client)) == expected).all()
    assert killed
