"""What `train` says of the columns that it found and the choices that it made."""

from rosenblatt.cli.inputs import Notes
from rosenblatt.columns.layout import Layout
from rosenblatt.columns.names import TEXT_NAMES, fold, listed
from rosenblatt.model.fitted import FittedModel
from rosenblatt.model.predictor import AnyModel
from rosenblatt.model.regression import FittedRegression
from rosenblatt.training.name_columns import FEWEST_ROWS

# Below this R², held-out rows show next to nothing.
LEAST_R2 = 0.01


def describe(model: AnyModel, notes: Notes) -> None:
    layout = model.layout
    words = {"number": "numbers", "category": "categories", "date": "dates", "text": "text"}
    found = {word: layout.named(role) for role, word in words.items()}  # type: ignore[arg-type]
    kinds = [
        f"{word} ({', '.join(names) if len(names) <= 3 else f'{len(names):,} columns'})"
        for word, names in found.items()
        if names
    ]
    notes.say(f"Features: {', '.join(kinds) or f'{model.n_columns:,}, sparse'}.")
    mention_ids(layout, notes)
    if names := layout.named("name"):
        notes.say(
            f"Left out {listed(names)}: the words gained nothing on held-out rows, and would be "
            "learned by heart. --text COLUMN keeps them."
        )
    expected = {*TEXT_NAMES, *map(fold, model.options.text)}
    untried = [name for name in layout.text_names if fold(name) not in expected]
    if untried and len(kinds) > 1 and model.n_rows < FEWEST_ROWS:
        notes.say(
            f"The words of {listed(untried)} are features. "
            "--ignore COLUMN is better for names, addresses and phone numbers."
        )
    if model.options.group is not None:
        notes.say(f"Left out {model.options.group!r}: it only says which rows belong together.")
    if empty := layout.named("empty"):
        notes.say(f"Left out {listed(empty)}: empty in every row.")
    if model.line_evaluation and not model.encoder.units:
        notes.say("Chose the plain line: association units showed no gain on held-out rows.")
    if isinstance(model, FittedRegression):
        _describe_regression(model, notes)
    else:
        _describe_classes(model, notes)


def mention_ids(layout: Layout, notes: Notes, hint: str = " --use COLUMN keeps it.") -> None:
    if ids := layout.named("id"):
        notes.say(f"Left out {listed(ids)}: a row id.{hint}")


def _describe_regression(model: FittedRegression, notes: Notes) -> None:
    held_out, line = model.evaluation, model.line_evaluation
    assert held_out is not None
    if line and (units := model.encoder.units):
        notes.say(
            f"Chose {units.size:,} association units: R² {held_out.r2:.3f}. "
            f"The plain line (--linear) scored {line.r2:.3f}."
        )
    if held_out.sizes[1] > (1 - LEAST_R2) * held_out.baseline_sizes[1]:
        notes.say("The model does no better than the mean. Is the label the right column?")
    if key := held_out.key:
        notes.say(
            f"Rows that share a {key!r} tend to have like values (--group tests on new ones)."
        )


def _describe_classes(model: FittedModel, notes: Notes) -> None:
    held_out = model.evaluation
    if held_out and (units := model.encoder.units) and (line := model.line_evaluation):
        notes.say(
            f"Chose {units.size:,} association units: {held_out.accuracy:.1%} right, with log loss "
            f"{held_out.log_loss:.3f}. The plain line (--linear) scored {line.accuracy:.1%} and "
            f"{line.log_loss:.3f}."
        )
    if held_out and held_out.accuracy <= held_out.baseline and held_out.mcc < 0.1:
        if not held_out.has_information:
            notes.say("The model does no better than the baseline. Is the label the right column?")
        elif not (model.thresholds.any() or model.options.weighting):
            flags = "--costs, --threshold, --top" if held_out.ranking else "--balanced"
            notes.say(
                "The probabilities tell rows apart, but one class is nearly always the likeliest "
                f"({flags})."
            )
    if held_out and held_out.key:
        notes.say(
            f"Rows that share a {held_out.key!r} tend to share a class (--group tests on new ones)."
        )
    if model.options.costs:
        notes.say(
            f"At these costs a row is called {model.positive!r} from a probability of "
            f"{model.threshold:.3g}."
        )
    if rate := model.options.false_positive_rate:
        notes.say(
            f"The threshold lets {rate:.2%} of other rows be taken for "
            f"{model.positive!r}, judging by held-out rows."
        )
