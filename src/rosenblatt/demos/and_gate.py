"""The AND gate as a spam rule: an e-mail is spam only if it shows both clues."""

from rosenblatt import Perceptron, plot
from rosenblatt.demos.common import listed
from rosenblatt.report import Section

CLUES = ("spam words", "suspicious sender")
X = [[0, 0], [0, 1], [1, 0], [1, 1]]
y = ["not spam", "not spam", "not spam", "spam"]


def demo(page: Section) -> None:
    model = Perceptron(ties="positive", shuffle=False, trace=True).fit(X, y)
    strict = Perceptron(ties="mistake", shuffle=False).fit(X, y)

    page.say(
        "An e-mail is spam when it has spam words and a suspicious sender. Each weight is the "
        "evidence that one clue gives, and the bias sets how much evidence is needed: neither "
        "clue reaches it alone, but the two together do."
    )
    page.table(
        [*CLUES, "score", "prediction"],
        [[*row, listed(model.decision_function([row])), model.predict_one(row)] for row in X],
    )
    page.say(
        "Books differ on a score of exactly 0. If it counts as a prediction of spam, training can "
        "end with the spam on the line itself. If it counts as a mistake, training goes on until "
        "every e-mail is clear of the line."
    )
    page.table(
        ["ties", "weights", "bias", "mistakes by epoch"],
        [
            [run.ties, *map(listed, (run.coef_[0], run.intercept_, run.history_["mistakes"]))]
            for run in (model, strict)
        ],
    )
    for run, caption in ((model, "runs through the spam"), (strict, "clears every e-mail")):
        ax = page.axes(f"ties-{run.ties}", f'With ties="{run.ties}", the line {caption}.')
        plot.decision_regions(run, X, y, ax, feature_names=CLUES)
        ax.set(xticks=[0, 1], yticks=[0, 1])
    page.player(model, X, y, CLUES)
