"""The report's section on how training went."""

from typing import Any

from rosenblatt import plot
from rosenblatt.report.page import Section

STOPS = {
    "converged": "it converged, so more epochs would change nothing",
    "plateau": "it was no longer improving",
    "max_iter": "it reached its limit of epochs",
    "max_updates": "it reached its limit of updates",
    "early_stopping": "its accuracy on rows set aside was no longer improving",
    "diverged": "it diverged: the learning rate is too large, and this model should not be used",
}
CAPTIONS = {"mistakes": "The rows that caused an update.", "loss": "How far off the scores were."}


def training(learner: Any, is_default: bool = False) -> Section | None:
    if not hasattr(learner, "history_"):
        return None
    section = Section("training", "Training")
    epochs = f"{learner.n_iter_:,} epoch{'s' * (learner.n_iter_ != 1)}"
    if is_default:
        section.say(
            f"Training stopped after the {epochs} that it was given. The learner is the delta rule "
            "on the logistic loss, and predicts with the average of its weights. Its loss need not "
            "fall to zero: stopping early keeps it from learning the noise."
        )
    else:
        rule = type(learner).__name__
        section.say(f"{rule} stopped after {epochs} because {STOPS[learner.stop_reason_]}.")
    for metric, caption in CAPTIONS.items():
        if learner.n_iter_ > 1 and metric in learner.history_:
            plot.history(learner, section.axes(metric, caption, 3.2), metric=metric)
    return section
