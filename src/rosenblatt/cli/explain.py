"""`rosenblatt explain`."""

from argparse import Namespace
from typing import Any

import numpy as np
import polars as pl

from rosenblatt.cli.inputs import Notes, files_of, tables_of
from rosenblatt.cli.terminal import counted, note, show, show_json, show_table
from rosenblatt.columns.names import listed
from rosenblatt.errors import DataError
from rosenblatt.features.transform import BASELINE
from rosenblatt.features.units.wording import written
from rosenblatt.model.encoded import EncodedModel
from rosenblatt.model.explanation import (
    conjunctions,
    curves,
    explained_rows,
    ranked_columns,
    strongest,
)
from rosenblatt.model_file import load_plain
from rosenblatt.regression_errors import figure

CURVE_POINTS = 7


def run(arguments: Namespace) -> None:
    model = load_plain(arguments.model)
    if not isinstance(model, EncodedModel):
        raise DataError(
            f"This is a bare {type(model).__name__}. Only a Classifier or Regressor explains."
        )
    (_features if arguments.data is None else _rows)(model, arguments)


def _features(model: EncodedModel, arguments: Namespace) -> None:
    found = strongest(model).group_by("class", maintain_order=True).head(arguments.top)
    if texts := model.layout.text_names:
        note(f"The words of {listed(texts)} are hashed. Give DATA to see those that decide a row.")
    columns = ranked_columns(model).head(arguments.top)
    points = curves(model).filter(pl.col("column").is_in(columns["column"].to_list()))
    together = conjunctions(model).group_by("class", maintain_order=True).head(arguments.top)
    if arguments.json:
        frames = {"features": found, "columns": columns, "curves": points, "conjunctions": together}
        return show_json({name: frame.to_dicts() for name, frame in frames.items()})
    if len(columns):
        show(f"Columns, by how far they usually move {model.score_name()}:")
        show_table(
            [
                ("column", "strength"),
                *((name, _effect(model, x, 3, "")) for name, x in columns.rows()),
            ]
        )
        show()
    for (label,), features in (
        found.sort("class", maintain_order=True).partition_by("class", as_dict=True).items()
    ):
        how = ", by the best line" * bool(model.encoder.units)
        show(f"Change in {model.score_name(label)}{how}:")
        lines: list[list[str]] = [["feature", "weight", "for a step of", "per unit"]]
        for line in features.iter_rows(named=True):
            step, slope = figure(line["step"]), figure(line["per_unit"], "+")
            lines.append([line["feature"], _effect(model, line["weight"], 3), step, slope])
        show_table(lines)
        show()
        _show_curves(model, columns["column"], points.filter(pl.col("class") == label), label)
        if len(own := together.filter(pl.col("class") == label)):
            score = model.score_name(label)
            show(f"Conjunctions, and what they add to {score} beyond their parts:")
            rows = own.select("effect", "share", "conjunction").rows()
            cells = [(_effect(model, x, 2), f"{share:.1%}", words) for x, share, words in rows]
            show_table([("effect", "rows", "conjunction"), *cells], left=3)
            show()
    return None


def _show_curves(
    model: EncodedModel, names: pl.Series, points: pl.DataFrame, label: object
) -> None:
    lines = []
    for name in names:
        if not len(curve := points.filter(pl.col("column") == name)):
            continue
        given = curve.drop_nulls()
        shown = given[_turning_points(given["effect"].to_numpy(), given["share"].to_numpy())]
        shown = pl.concat([shown, curve.filter(pl.col("value").is_null())])
        values = _written_briefly(model, name, shown["value"].to_list())
        lines += [[name, *values], ["", *(_effect(model, x, 2) for x in shown["effect"])]]
    if lines:
        show(f"Curves: each number's values, and their effect on {model.score_name(label)}:")
        show_table([line + [""] * (CURVE_POINTS + 2 - len(line)) for line in lines])
        show()


def _written_briefly(model: EncodedModel, name: str, values: list[float | None]) -> list[str]:
    """As days, or to four digits, if that tells the values apart."""

    def cell(value: float | None, brief: bool) -> str:
        if value is None:
            return "missing"
        if model.layout.roles[name] == "date" or not brief:
            return written(model.layout, name, value)[: 10 if brief else None]
        return figure(value).replace(",", "")

    cells = [cell(value, brief=True) for value in values]
    return cells if len({*cells}) == len(cells) else [cell(value, False) for value in values]


def _turning_points(effects: np.ndarray, shares: np.ndarray) -> list[int]:
    """The ends, and then in turn the point that straight lines between them miss by most.
    A rare value's effect is less sure, and counts for less."""
    ranks, chosen = shares.cumsum() - shares / 2, {0, len(effects) - 1}
    while len(chosen) < min(CURVE_POINTS, len(effects)):
        known = sorted(chosen)
        missed = np.abs(effects - np.interp(ranks, ranks[known], effects[known])) * shares**0.5
        missed[known] = -1
        chosen.add(int(missed.argmax()))
    return sorted(chosen)


def _rows(model: EncodedModel, arguments: Namespace) -> None:
    table = next(tables_of(files_of(arguments, model.schema), Notes()))
    X = table.X[: arguments.rows]
    if len(table) > arguments.rows:
        note(f"Explaining the first {counted(arguments.rows, 'row')}. --rows sets how many.")
    names = table.row_names
    rows = [
        {"row": f"Row {i + 1}" if names is None else names[i], **row}
        for i, row in enumerate(explained_rows(model, X))
    ]
    if arguments.json:
        return show_json({"rows": rows})
    for row in rows:
        if "probability" in row:
            show(f"{row['row']}: {row['prediction']}, probability {row['probability']:.1%}")
        else:
            value, low, high = (figure(row[name]) for name in ("prediction", "low", "high"))
            show(f"{row['row']}: {value}, and nine times in ten from {low} to {high}")
        _show_parts(model, row, arguments.top)
    return None


def _effect(model: EncodedModel, value: float, decimals: int, sign: str = "+") -> str:
    """Log-odds are of one size in every model, but a target's units are not."""
    return f"{value:{sign}.{decimals}f}" if len(model.classes) else figure(value, sign)


def _show_parts(model: EncodedModel, row: dict[str, Any], top: int) -> None:
    *features, baseline = (tuple(part.values()) for part in row["contributions"])
    lines = [(name, (value or "(missing)")[:40], part) for name, value, part in features[:top]]
    if rest := features[top:]:
        lines.append((f"({len(rest)} others)", "", sum(part for _, _, part in rest)))
    lines.append((BASELINE, "", baseline[2]))
    lines.append(
        (f"score for {row['class']}" if len(model.classes) else "prediction", "", row["score"])
    )
    show_table([("", name, value, _effect(model, part, 3)) for name, value, part in lines], left=3)
    show()
