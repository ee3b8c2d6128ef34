"""A model file with one value changed, and its checksums made good, does no harm."""

import json
import re
import zipfile
from contextlib import suppress
from io import BytesIO
from random import Random

import numpy as np
import pytest
from fixtures import KINDS, ROWS, SAVED
from mails import FUZZ_TIMES

from rosenblatt import DataError, ModelFileError, load
from rosenblatt.model_file import to_bytes
from rosenblatt.model_file.archive import DOCUMENT

pytestmark = pytest.mark.slow

VALUES = [None, -1, 0, 1, 3, 2**40, 2**70, 0.5, 1e300, True, "", "<f4", "<i8", "text", [], [1], {}]
NUMBERS = [-1, 0, 1, 2, 7, 127, 255, 2**15 - 1, 2**31 - 1, -(2**31), 2**62]
FLOATS = [-1, 0, 0.5, 1e-300, 1e9, 1e200, -1e200, np.inf, np.nan]
# A column, or a class that is weighted, now has another name.
RENAMED = re.compile("lacks the column|class_weight names|X has|column '")
FILES = [(kind, 2) for kind in KINDS] + [(p.stem, 1) for p in sorted(SAVED.glob("*-1/*.model"))]


def places_in(node):
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    for key in list(keys)[:25]:
        yield node, key
        yield from places_in(node[key])


def edited(members, random):
    """A value of the document is replaced, or a number in one of its arrays."""
    members, document = dict(members), json.loads(members[DOCUMENT])
    places = [*places_in(document)]
    arrays = [node for node, key in places if key == "dtype" and members[f"arrays/{node['data']}"]]
    if random.random() < 0.5:
        node, key = random.choice(places)
        change = key, node[key], (value := random.choice(VALUES))
        node[key] = value
    else:
        node = random.choice(arrays)
        values = np.frombuffer(members[name := f"arrays/{node['data']}"], node["dtype"]).copy()
        value = random.choice(FLOATS if values.dtype.kind == "f" else NUMBERS)
        values[at := random.randrange(len(values))] = np.array(value).astype(values.dtype)
        owner = next(key for parent, key in places if parent[key] is node)
        members[name], change = values.tobytes(), (owner, at, value)
    with zipfile.ZipFile(stream := BytesIO(), "w") as archive:
        for name, data in (members | {DOCUMENT: json.dumps(document)}).items():
            archive.writestr(name, data)
    return stream.getvalue(), change


def use(model, rows):
    predictions = model.predict(rows)
    if hasattr(model, "classes_"):
        assert np.isin(predictions, model.classes_).all()
    else:
        assert np.isfinite(predictions).all()
    str(getattr(model, "evaluation_", None))
    model.predict_one(rows[0])
    if hasattr(model, "model_") and model.model_.weights is None:
        return
    if hasattr(model, "explain"):
        model.explain(rows[:1])
    model.partial_fit(rows, predictions).learn_one(rows[0], predictions.item(-1)).predict(rows)


@pytest.mark.parametrize(("kind", "version"), FILES)
@pytest.mark.filterwarnings("ignore")
def test_an_edited_file_gives_a_model_or_a_clear_error(tmp_path, kind, version):
    old = SAVED / "version-1" / f"{kind}.model"
    with zipfile.ZipFile(old if version == 1 else BytesIO(to_bytes(KINDS[kind]()))) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    random, faults = Random(kind), []
    for _ in range(15 * FUZZ_TIMES):
        data, change = edited(members, random)
        (tmp_path / "m").write_bytes(data)
        try:
            with suppress(ModelFileError):
                use(load(tmp_path / "m"), ROWS[kind])
        except Exception as error:
            if not (isinstance(error, DataError) and RENAMED.search(str(error))):
                faults.append(f"{change!s:.100}: {error!r:.150}")
    assert not faults, "\n".join(faults)
