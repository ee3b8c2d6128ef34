"""`rosenblatt separable`."""

from argparse import Namespace
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from rosenblatt.cli.inputs import Notes, files_of
from rosenblatt.cli.terminal import show, show_json
from rosenblatt.cli.train_notes import mention_ids
from rosenblatt.columns.labels import check_classes, encode_labels
from rosenblatt.features.unscaled import unscaled
from rosenblatt.separation import separability
from rosenblatt.streaming.files import labelled


def run(arguments: Namespace) -> None:
    notes = Notes()
    notes.notice(table := files_of(arguments).whole())
    table = labelled(table)
    notes.mention_unlabelled()
    classes, codes = encode_labels(table.y, len(table))
    check_classes(classes, np.bincount(codes), getattr(table.y, "name", None))
    X, layout = unscaled(table.X)
    mention_ids(layout, notes, hint="")
    verdict = separability(X, classes[codes])
    if arguments.json:
        show_json(_plain(verdict))
    else:
        show(str(verdict))


def _plain(value: object) -> Any:
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
