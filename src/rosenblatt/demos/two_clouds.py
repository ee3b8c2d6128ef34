"""Two overlapping clouds: a test set, a random start, and which weights to keep."""

import numpy as np

from rosenblatt import Perceptron, plot
from rosenblatt.report import Section

KEEPS = ("last", "pocket", "average")
DRAWS = 30


def clouds(seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """250 points round (2, 2) and 250 round (5, 5), split 400 to train and 100 to test."""
    random = np.random.default_rng(seed)
    upper = random.permutation(500) < 250
    X = random.normal(size=(500, 2)) + np.where(upper, 5, 2)[:, None]
    y = np.where(upper, "upper", "lower")
    return X[:400], y[:400], X[400:], y[400:]


def perceptron(keep: str, seed: int) -> Perceptron:
    return Perceptron(
        eta0=0.1,
        max_iter=100,
        keep=keep,
        init="random",
        random_state=seed,
        shuffle=False,
        n_iter_no_change=None,
    )


def accuracy(keep: str, seed: int) -> float:
    X, y, X_test, y_test = clouds(seed)
    return float(perceptron(keep, seed).fit(X, y).score(X_test, y_test))


def demo(page: Section) -> None:
    scores = {keep: np.array([accuracy(keep, seed) for seed in range(DRAWS)]) for keep in KEEPS}

    page.say(
        "These clouds overlap, so no line gets every point right and the perceptron never "
        "settles. Its last weights are wherever the last mistake left them. The pocket keeps the "
        "weights that made the fewest training errors, and the average smooths the whole run."
    )
    page.say(
        "Each model trains on 400 points for 100 epochs from a random start, and is tested on 100 "
        f"others. One test says little, so the experiment is repeated on {DRAWS} draws of the "
        "clouds. The worst draw is where keeping the last weights costs most."
    )
    page.table(
        ["weights kept", "test accuracy, first draw", f"mean of {DRAWS}", "worst"],
        [[keep, f"{s[0]:.0%}", f"{s.mean():.1%}", f"{s.min():.0%}"] for keep, s in scores.items()],
    )
    X, y, X_test, y_test = clouds(0)
    for keep in ("last", "average"):
        model = perceptron(keep, 0).fit(X, y)
        ax = page.axes(keep, f'The first draw with keep="{keep}".')
        plot.decision_regions(
            model, X, y, ax, X_test=X_test, y_test=y_test, feature_names=("x₁", "x₂")
        )
    plot.history(model, page.axes("mistakes", "The mistakes in training never reach zero."))
    ax = page.axes("draws", "One dot for each draw.")
    for place, accuracies in enumerate(scores.values()):
        accuracies.sort()
        among_equals = np.arange(DRAWS) - accuracies.searchsorted(accuracies)
        ax.plot(100 * accuracies, place - 0.08 * among_equals, "o", color="#555555", ms=4.5)
    ax.set(xlabel="test accuracy (%)", yticks=range(3), yticklabels=KEEPS, ylim=(2.2, -0.8))
    ax.grid(axis="y", alpha=0.25)
