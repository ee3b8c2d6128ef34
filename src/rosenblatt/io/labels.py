"""One type for the labels of every block, and one spelling for each class."""

import re
from collections import Counter
from collections.abc import Sequence

import polars as pl

from rosenblatt import limits
from rosenblatt.columns.cells import infer_kind, is_categorical, kind_of, typed
from rosenblatt.columns.names import label_key, listed
from rosenblatt.columns.raw_cells import CellError, refuse
from rosenblatt.columns.schema import Kind
from rosenblatt.io.spellings import class_spellings, with_case

Tidied = tuple[pl.Series, tuple[str, ...]]

# More labels than this are no classes, and training will say so.
_MOST_SPELLINGS = 10 * limits.MAX_CLASSES


class LabelReader:
    """Gives the labels of every block the type and spellings of the first ones, or of a model.

    `exact` labels were stated to be categories, by the user or the file, and are never respelled.
    """

    def __init__(self, first: pl.Series, classes: Sequence[object], as_strings: bool) -> None:
        self.exact = as_strings or (is_categorical(first) and not classes)
        self._for_model = bool(classes)
        self._model = [name for name in classes if isinstance(name, str)]
        self._classes = {name: name for name in self._model}
        self._counts: Counter[str] = Counter()
        self._fractions: dict[float, str] = {}
        if classes:
            first = pl.Series(classes, strict=False)
        self._kind: Kind = kind_of(first) if classes else _label_kind(first)
        if self._kind == "date" or (as_strings and not classes):
            self._kind = "string"
        self._whole = False
        if self._kind == "string" and not classes and not self.exact:
            self._learn(typed(first, "string"))
        elif self._kind == "number":
            self._whole = first.dtype.is_integer() or (not classes and _is_whole(_lenient(first)))

    def __call__(self, column: pl.Series) -> Tidied:
        """The tidy labels, and notes on what was changed."""
        if self._kind == "string":
            labels = typed(column, "string")
            return (labels, ()) if self.exact else self._respelled(labels)
        notes: tuple[str, ...] = ()
        if self._for_model and kind_of(column) != self._kind:
            column, notes = self._without_strangers(typed(column, "string"))
        labels = typed(column, self._kind)
        if self._whole and _is_whole(labels):
            return labels.cast(pl.Int64), notes
        if self._whole and not self._for_model and (vast := labels.abs() >= 2**53).any():
            row = vast.arg_true()[0]
            problem = f"the label {labels[row]} follows labels that are all small whole numbers"
            raise CellError(column.name, row, problem, "--categorical")
        if column.dtype == pl.String and self._kind == "number" and not self._for_model:
            twins = column.is_in(_twins(column, self._fractions))
            refuse(column, twins, "equals an earlier label as a number", "--categorical")
        return labels, notes

    def _learn(self, labels: pl.Series) -> None:
        """Give each new spelling its class. Those that were seen before keep theirs."""
        counted = labels.drop_nulls().rename("label").value_counts().sort("label")
        if len(counted) > _MOST_SPELLINGS:
            return
        self._counts.update(dict(counted.iter_rows()))
        groups = class_spellings(self._counts)
        named = {groups.get(label): name for label, name in self._classes.items()}
        for label, group in groups.items():
            if label not in self._classes:
                known = self._model_class(label) or named.get(group)
                self._classes[label] = known or group

    def _model_class(self, label: str) -> str | None:
        # A spreadsheet turns the class 01 into 1.
        for key in with_case, label_key, _as_number:
            if len(found := [name for name in self._model if key(name) == key(label)]) == 1:
                return found[0]
        return None

    def _respelled(self, labels: pl.Series) -> Tidied:
        distinct = labels.drop_nulls().unique().sort()
        if len(distinct) > _MOST_SPELLINGS:
            return labels, ()
        if not self._classes.keys() >= set(distinct):
            self._learn(labels)
        notes = []
        if changes := {old: new for old in distinct if (new := self._classes[old]) != old}:
            labels, slips, classes = labels.replace(changes), [*changes], [*changes.values()]
            notes.append(f"Read the labels {listed(slips, 4)} as {listed(classes, 4)}.")
        names = sorted({*self._classes.values()})
        keys = Counter(map(label_key, names))
        if not self._model and (alike := [name for name in names if keys[label_key(name)] > 1]):
            notes.append(f"The classes {listed(alike)} differ only in case, and are kept apart.")
        return labels, tuple(notes)

    def _without_strangers(self, labels: pl.Series) -> Tidied:
        """A word cannot stand beside a model's numbers or booleans, so its row has no label."""
        labels = labels.str.strip_suffix(".")
        distinct = labels.drop_nulls().unique().sort()
        if self._kind == "number":
            strangers = distinct.filter(_lenient(distinct).is_null())
        else:
            truths = ["true", "false", "yes", "no", "1", "0"]
            strangers = distinct.filter(~distinct.str.to_lowercase().is_in(truths))
        if strangers.is_empty():
            return labels, ()
        note = f"The model has no class like {listed([*strangers], 4)}: such rows have no label."
        return labels.set(labels.is_in(strangers.implode()), None), (note,)


def _as_number(label: str) -> float | str:
    return float(label) if re.fullmatch(r"[-+]?[0-9]{1,15}(\.[0-9]*)?", label) else label


def _lenient(column: pl.Series) -> pl.Series:
    """Numbers, with null for whatever is not one."""
    if kind_of(column) == "string":
        column = column.cast(pl.String).str.strip_chars().str.replace(",", ".", literal=True)
    return column.cast(pl.Float64, strict=False).fill_nan(None)


def _is_whole(numbers: pl.Series) -> bool:
    if numbers.dtype.is_integer():
        return True
    return ((numbers.floor() == numbers) & (numbers.abs() < 2**53)).all()


def _twins(column: pl.Series, seen: dict[float, str]) -> list[str]:
    """The codes that equal another as a number, as 1.10 does 1.1. Adds the rest to `seen`."""
    counts = column.drop_nulls().rename("label").value_counts().sort("label")
    if len(counts) > min(limits.MAX_CLASSES, len(column) / 2):
        return []  # These are measurements.
    codes = counts.filter(pl.col("count") > 1)["label"].str.strip_chars().str.replace(",", ".")
    pairs = zip(codes, _lenient(codes), strict=True)
    return [code for code, n in pairs if n and n % 1 and seen.setdefault(n, code) != code]


def _label_kind(column: pl.Series) -> Kind:
    """Unlike in a feature, one word among numbers is a class like any other."""
    if column.dtype == pl.UInt64 and (column >= 2**63).any():
        return "string"
    if kind_of(column) != "string":
        return kind_of(column) if column.count() else "string"
    distinct = typed(column.unique(), "string").drop_nulls()
    if distinct.is_empty():
        return "string"
    numbers = _lenient(distinct)
    # Floats would merge codes that are longer than this.
    if not numbers.has_nulls() and (numbers.abs() < 2**53).all():
        merges = numbers.n_unique() < len(distinct)
        are_codes = merges and (is_categorical(column) or _twins(column, {}))
        return "string" if are_codes or distinct.str.contains(r"^0\d+$").any() else "number"
    return "boolean" if infer_kind(distinct) == "boolean" else "string"
