"""The report's sections for two classes: how rows are ranked, and where to cut the ranking."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from rosenblatt import plot
from rosenblatt.evaluation import Evaluation
from rosenblatt.model.fitted import FittedModel
from rosenblatt.plot.style import short
from rosenblatt.report.accuracy import confusion_lines, loss_card, percent
from rosenblatt.report.page import Section

# Hundredths, and thousandths near the ends, where a rare class or a dear mistake puts the cut.
THRESHOLDS = np.r_[1:10, 10:990:10, 990:1000] / 1000
# In inches, for three pictures side by side.
SMALL = 3.8, 3.6


def ranking(model: FittedModel, test: Evaluation | None) -> Section | None:
    if (result := model.evaluation) is None or result.auc is None:
        return None
    section = Section("ranking", "Ranking and probabilities")
    positive = f"“{short(result.positive)}”"
    assert result.ranking is not None
    share = percent(result.support[result.ranking.positive] / result.rows)
    section.add(
        "headline",
        [
            ("AUC", f"{result.auc:.3f}", f"the chance that a {positive} row ranks above another"),
            (
                "Average precision",
                f"{result.average_precision:.3f}",
                f"{share} of rows are {positive}",
            ),
            ("Lift", f"{result.lift:.1f}×", f"as many {positive} in the top tenth as by chance"),
            loss_card(result),
        ],
    )
    named = {
        "known keys" if result.new_keys else "held out": result,
        "new keys": result.new_keys,
        "test set": test,
    }
    results = {name: each for name, each in named.items() if each and each.auc is not None}
    caption = "ROC curve. The dot is the model's own threshold, and the dashes are guessing."
    plot.roc(results, section.axes("roc", caption, *SMALL))
    caption = "Precision against recall. The dashes are guessing."
    plot.precision_recall(results, section.axes("precision-recall", caption, *SMALL))
    caption = "Calibration, with 95% intervals. On the dashes, a probability means what it says."
    if model.options.weighting:
        caption += " This model's classes are weighted, which moves it off them on purpose."
    plot.calibration(results, section.axes("calibration", caption, *SMALL))
    return section


def threshold(model: FittedModel) -> Section | None:
    """The page holds the table for each threshold, so its script only has to price them."""
    if (result := model.evaluation) is None or result.auc is None:
        return None
    own, code = model.threshold, model.positive_code
    results = {own: result}
    for cut in THRESHOLDS[~np.isclose(THRESHOLDS, own)].tolist():
        assert result.ranking is not None
        results[cut] = replace(
            result, confusion=result.ranking.confusion_at(np.log(cut / (1 - cut)))
        )
    steps = [
        {
            "threshold": cut,
            "lines": confusion_lines(each),
            "accuracy": percent(each.accuracy),
            "flagged": percent(each.confusion[:, code].sum() / each.rows),
            "mistakes": each.confusion[[1 - code, code], [code, 1 - code]].tolist(),
        }
        for cut, each in sorted(results.items())
    ]
    positive, other = (f"“{short(result.classes[n])}”" for n in (code, 1 - code))
    section = Section("threshold", "Choose a threshold")
    section.say(
        f"A row is called {positive} when its probability reaches the threshold, which in the "
        f"model is {own:.3g}. Try others on the held-out rows. The model does not change."
    )
    section.add(
        "threshold",
        {
            "positive": positive,
            "other": other,
            "costs": [f"{cost:.12g}" for cost in model.options.costs or (1, 1)],
            "lines": confusion_lines(result),
            "data": {
                "steps": steps,
                "own": sorted(results).index(own),
                "rows": result.rows,
                "positives": int(result.support[code]),
                "tilt": model.options.tilt(model.classes, model.class_rows),
            },
        },
    )
    return section
