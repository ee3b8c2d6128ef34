"""`train --names` for sparse rows, whose features have only numbers."""

from collections.abc import Sequence
from pathlib import Path

from rosenblatt.cli.inputs import Notes
from rosenblatt.columns.names import column_names
from rosenblatt.features.numbers import LOW, Numbers
from rosenblatt.features.sparse import Sparse
from rosenblatt.model.predictor import AnyModel
from rosenblatt.model_file import from_bytes, to_bytes

MATRIX_FILES = {".mat", ".npz"}


def with_vocabulary(model: AnyModel, names: Sequence[str], source: str, notes: Notes) -> AnyModel:
    """svmlight files count from 1, unless they have a feature 0. Only all the rows show that."""
    first = int(MATRIX_FILES.isdisjoint(Path(source.lower()).suffixes) and not _uses_first(model))
    layout, width = model.layout, model.n_columns
    layout.vocabulary = [""] * first + [*names]
    notes.say(f"The names are those of features {first} to {first + len(names) - 1:,}.")
    if len(layout.vocabulary) < width:
        notes.say(f"The rows go on to feature {width - 1:,}, so some features have no name.")
    if not layout.roles:
        return model
    # Full rows were taken for columns of numbers. Opening the model again renames them throughout.
    columns = column_names([*map(layout.feature_name, range(width))], source)
    layout.roles, layout.kinds = dict.fromkeys(columns, "number"), dict.fromkeys(columns, "number")
    layout.vocabulary = ()
    renamed = from_bytes(to_bytes(model), source)
    assert isinstance(renamed, AnyModel)
    renamed.held_out = model.held_out
    return renamed


def _uses_first(model: AnyModel) -> bool:
    transform = next(iter(model.encoder.transforms.values()))
    if isinstance(transform, Sparse):
        return bool(transform.sizes[0])
    assert isinstance(transform, Numbers)
    return bool(transform.moments[LOW:, 0].any())
