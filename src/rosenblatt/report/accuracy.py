"""The report's section on how often the model is right."""

from __future__ import annotations

import numpy as np

from rosenblatt.evaluation import Evaluation
from rosenblatt.plot.style import short
from rosenblatt.report.page import Section

MOST_CLASSES = 20
# With more classes than this, the eye needs help to find the largest cells.
FEW_CLASSES, CONFUSED_PAIRS = 5, 8


def percent(share: float) -> str:
    """Never 100% for less than all, nor 0% for more than none."""
    return f"{min(max(share, 0.001), 0.999) if 0 < share < 1 else share:.1%}"


def mistaken(true: object, taken: object, rows: int) -> str:
    return f"“{true}” taken for “{taken}”: {rows:,} row{'s' * (rows != 1)}"


def accuracy(anchor: str, title: str, result: Evaluation | None) -> Section | None:
    if result is None:
        return None
    section, cards = Section(anchor, title), [_accuracy_card("Accuracy", result)]
    if new := result.new_keys:
        key = f"“{short(result.key, 60)}”"
        section.add(
            "warning",
            f"The model owes some of its accuracy to knowing the {key}. On values that training "
            f"has seen it gets {percent(result.accuracy)} right, and on new ones "
            f"{percent(new.accuracy)}. "
            "Unless they say otherwise, the figures here are for values that it has seen.",
        )
        cards = [_accuracy_card(f"Accuracy, known {key}", result)]
        cards.append(_accuracy_card(f"Accuracy, new {key}", new))
    cards += [
        ("Baseline", percent(result.baseline), "always guessing the commonest class"),
        ("Balanced accuracy", percent(result.balanced_accuracy), "each class counts equally"),
        ("Matthews correlation", f"{result.mcc:.3f}", "1 is perfect, and 0 is guessing"),
    ]
    if result.auc is not None:
        cards.append(("AUC", f"{result.auc:.3f}", "1 ranks perfectly, and 0.5 is guessing"))
    elif result.log_loss is not None:
        cards.append(loss_card(result))
    section.add("headline", cards)
    right = int(np.trace(result.confusion))
    section.say(f"Measured {result.method}: {right:,} of {result.rows:,} right.{_verdict(result)}")
    if result.cost is not None:
        section.say(
            f"Its mistakes cost {result.cost:,.3f} a row, against "
            f"{result.cost_of_doing_nothing:,.3f} for doing nothing."
        )
    if result.unknown:
        section.say(f"Rows with a label that training never saw: {sum(result.unknown.values()):,}.")
    if (count := len(result.classes)) > MOST_CLASSES:
        section.say(f"The table has the {MOST_CLASSES} commonest of {count:,} classes.")
    section.add("confusion", confusion_lines(result))
    if count > FEW_CLASSES and (pairs := result.most_confused(CONFUSED_PAIRS)):
        section.add("heading", "The most confused classes")
        section.add("list", [mistaken(*pair) for pair in pairs])
    return section


def loss_card(result: Evaluation) -> tuple[str, str, str]:
    remark = f"lower is better; the classes' shares alone give {result.baseline_log_loss:.3f}"
    return "Log loss", f"{result.log_loss:.3f}", remark


def confusion_lines(result: Evaluation) -> list[dict[str, object]]:
    shown = np.sort(np.argsort(-result.support, kind="stable")[:MOST_CLASSES])
    support, guesses = result.support, result.confusion.sum(axis=0)
    return [
        {
            "name": short(result.classes[code]),
            "cells": [
                (f"{count:,}", round((count / max(1, support[code])) ** 0.5, 2))
                for count in result.confusion[code, shown].tolist()
            ],
            "recall": percent(result.recall[code]) if support[code] else "–",
            "precision": percent(result.precision[code]) if guesses[code] else "–",
        }
        for code in shown
    ]


def _accuracy_card(name: str, result: Evaluation) -> tuple[str, str, str]:
    low, high = map(percent, result.interval)
    return name, percent(result.accuracy), f"95% interval {low} to {high}"


def _verdict(result: Evaluation) -> str:
    if result.interval[0] > result.baseline:
        return ""
    if result.has_information:
        return " Accuracy undersells this model: its probabilities do tell the rows apart."
    return " That is not clearly better than the baseline."
