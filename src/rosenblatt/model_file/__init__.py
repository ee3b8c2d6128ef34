"""Models to files and back. Nothing in a file can run code."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rosenblatt.atomic import PathLike, lock_of, locked, replacing
from rosenblatt.document import Node, require
from rosenblatt.errors import ModelFileError
from rosenblatt.model.encoded import EncodedModel
from rosenblatt.model.fitted import FittedModel
from rosenblatt.model.predictor import AnyModel, BareRule
from rosenblatt.model.regression import FittedRegression
from rosenblatt.model_file import classifier, regressor, undo
from rosenblatt.model_file.archive import is_archive, packed, unpacked

if TYPE_CHECKING:
    from rosenblatt.rules.base import Rule

    Plain = AnyModel | Rule


def save(model: object, path: PathLike) -> None:
    """Write a fitted model. Until the new file is whole, any previous one stays as it is."""
    data = to_bytes(model)
    # A `learn` that is running would put the old model back, so it finishes first.
    with locked(path) if lock_of(path).exists() else nullcontext():
        with replacing(path) as stream:
            stream.write(data)
        undo.forget(path)


def load(path: PathLike) -> Any:
    """Read a model that `save` wrote, in this release or an earlier one."""
    if not isinstance(model := load_plain(path), EncodedModel):
        return model
    from rosenblatt.classifier import Classifier
    from rosenblatt.regressor import Regressor

    return Classifier.around(model) if isinstance(model, FittedModel) else Regressor.around(model)


def load_plain(path: PathLike) -> Plain:
    """`load`, but a `Classifier` or `Regressor` comes without its scikit-learn face."""
    return from_bytes(read_bytes(path), path)


def read_bytes(path: PathLike) -> bytes:
    """All at once, since Windows cannot replace a file that is open."""
    if Path(path).is_file() and not is_archive(path):
        raise ModelFileError(f"{path} is not a Rosenblatt model.")
    return Path(path).read_bytes()


def plain(model: Any) -> Plain:
    """A fitted model without its scikit-learn face, if it has one."""
    model = model.rule if isinstance(model, BareRule) else model
    if hasattr(model, "model_"):
        model, options = replace(model.model_), model.options()
        model.adopt(options)
    if not (isinstance(model, EncodedModel) or hasattr(model, "state_")):
        raise ModelFileError(f"Only a fitted Rosenblatt model can be saved, not {model!r:.80}.")
    return model


def to_bytes(model: Any) -> bytes:
    if isinstance(model := plain(model), FittedModel):
        return packed(classifier.classifier_document(model))
    if isinstance(model, FittedRegression):
        return packed(regressor.regressor_document(model))
    from rosenblatt.model_file.rules import rule_document

    return packed(rule_document(model))


def from_bytes(data: bytes, path: PathLike) -> Plain:
    return unpacked(data, path, _model_from)


def _model_from(document: Node) -> Plain:
    if document.get("format_version", int) == 1:
        from rosenblatt.model_file.version_1 import migrated

        document = migrated(document)
    require(document.has("prediction"), "it holds no fitted model")
    if (kind := document.get("kind", str)) == classifier.KIND:
        return classifier.classifier_from(document)
    if kind == regressor.KIND:
        return regressor.regressor_from(document)
    from rosenblatt.model_file.rules import rule_from

    return rule_from(document)
