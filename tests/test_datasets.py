"""Memory, disk and a cluster give the same roles, and a model that is as good and as true."""

import json

import numpy as np
import polars as pl
import pytest
from messages import messages, topics
from sources import SOURCES, assert_true_to_its_report, bent

from rosenblatt import load
from rosenblatt.cli import main

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::rosenblatt.DataWarning"),
]


@pytest.fixture
def train(client, tmp_path, capfd):
    def run(frame, place, *flags):
        (folder := tmp_path / "parts").mkdir(exist_ok=True)
        for n, part in enumerate(frame.iter_slices(-(-len(frame) // 4))):
            part.write_csv(folder / f"{n}.csv")
        where = {
            "memory": [],
            "disk": ["--memory", "1MB" if len(frame) > 10_000 else "1KB"],
            "cluster": ["--scheduler", client.scheduler.address],
        }
        status = main(
            ["train", str(folder), "-o", str(tmp_path / "m"), "--json", *where[place], *flags]
        )
        out, err = capfd.readouterr()
        assert (status, "streamed" in err) == (0, place == "disk"), err
        return load(tmp_path / "m"), json.loads(out)

    return run


def test_awkward_columns(train):
    random, n_rows = np.random.default_rng(0), 40_000
    stores, late = random.integers(3_000, size=n_rows), [None] * 36_000
    frame = pl.DataFrame(
        {
            "row": np.arange(n_rows),
            "store_id": stores,
            "code": [f"C-{n:06}" for n in random.permutation(n_rows)],
            "late words": late + messages(4_000)[0],
            "late kind": late + ["a", "b"] * 2_000,
            "late number": late + random.normal(size=4_000).tolist(),
            "late day": late + ["2024-03-31", "2024-05-01"] * 2_000,
            "never": [None] * n_rows,
            "label": np.where(stores % 2, "odd", "even"),
        }
    )
    roles = ["id", "category", "id", "text", "category", "number", "date", "empty"]
    for place in "memory", "disk", "cluster":
        model, result = train(frame, place)
        assert list(model.encoder_.layout.roles.values()) == roles, place
        assert (result["rows"], result["accuracy"] > 0.98) == (n_rows, True), place
        assert "Left out 'never': empty in every row." in result["notes"]


@pytest.mark.parametrize("place", ["disk", "cluster"])
@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("n_rows", [50, 2_000, 50_000])
def test_the_saved_model_is_true_to_its_report(train, place, source, n_rows):
    X, y, _ = source(n_rows, np.random.default_rng(1))
    model, _ = train(X.with_columns(label=y).sort("label"), place)
    assert_true_to_its_report(model, source, n_rows)


@pytest.mark.parametrize("place", ["disk", "cluster"])
@pytest.mark.parametrize("n_rows", [5_000, 200_000])
def test_units_are_found_wherever_the_rows_are(train, place, n_rows):
    X, y, _ = bent(n_rows, np.random.default_rng(1))
    model, result = train(X.with_columns(label=y).sort("label"), place)
    assert result["accuracy"] > result["line"]["accuracy"] + 0.2
    assert_true_to_its_report(model, bent, n_rows, error=0.07)


@pytest.mark.parametrize("place", ["memory", "disk", "cluster"])
def test_copies_in_different_parts_are_held_out_together(train, place):
    random = np.random.default_rng(0)
    frame = pl.DataFrame(random.normal(size=(200, 30)).round(3)).with_columns(
        label=random.integers(2, size=200)
    )
    low, high = train(pl.concat([frame] * 110), place)[1]["interval"]
    assert low < 0.5 < high


@pytest.mark.parametrize("place", ["disk", "cluster"])
def test_text_in_many_classes(train, place):
    (texts, labels), fresh = topics(200, 30), topics(200, 10, seed=1)
    frame = pl.DataFrame({"text": texts, "label": labels})
    (model, result), (at_home, _) = train(frame, place), train(frame, "memory")
    assert (model.model_.weights.values == 0).mean() > 0.9
    assert model.score(*fresh) == pytest.approx(at_home.score(*fresh), abs=0.03)
    assert model.score(*fresh) == pytest.approx(result["accuracy"], abs=0.05)
