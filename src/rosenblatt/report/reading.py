"""The report's section on how the data was read."""

from __future__ import annotations

from collections.abc import Sequence

from rosenblatt.model.predictor import AnyModel
from rosenblatt.plot.style import short
from rosenblatt.report.page import Section

MOST_NAMES = 30
ROLES = {
    "number": "numbers",
    "category": "categories",
    "date": "dates",
    "text": "text",
    "id": "left out as row ids",
    "name": "left out as names",
    "empty": "left out as empty",
    "ignored": "ignored",
}


def reading(model: AnyModel, notes: Sequence[str]) -> Section:
    section, layout = Section("reading", "How the data was read"), model.layout
    if notes:
        section.add("list", list(notes))
    by_role = {words: layout.named(role) for role, words in ROLES.items()}  # type: ignore[arg-type]
    facts = {words: _some(names) for words, names in by_role.items() if names}
    classes = {"classes": _some(model.classes.tolist())} if len(model.classes) else {}
    section.facts(classes | (facts or {"features": f"{model.n_columns:,} sparse columns"}))
    return section


def _some(names: Sequence[object]) -> str:
    more = f" and {len(names) - MOST_NAMES:,} more" if len(names) > MOST_NAMES else ""
    return ", ".join(short(name, 60) for name in names[:MOST_NAMES]) + more
