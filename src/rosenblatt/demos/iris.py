"""The perceptron on two species of iris, as in Raschka's Python Machine Learning."""

from rosenblatt import Perceptron, plot
from rosenblatt.demos.common import IRIS_FEATURES, listed, two_irises
from rosenblatt.report import Section


def demo(page: Section) -> None:
    X, y = two_irises()
    model = Perceptron(eta0=0.2, ties="positive", shuffle=False, trace=True).fit(X, y)

    page.say(
        "The perceptron looks at one flower at a time. If it names the species correctly, nothing "
        "changes. If not, it adds a little of the flower's measurements to its weights, or takes "
        "them away, which swings the line towards putting that flower right."
    )
    page.say(
        f"A straight line can separate these two species, so the mistakes must end. Here they end "
        f"after {len(model.trace_['row'])} updates. They need not fall steadily on the way, and "
        "the line stops as soon as it works, however close it passes to a flower."
    )
    page.facts(
        {
            "mistakes by epoch": listed(model.history_["mistakes"]),
            "weights": listed(model.coef_[0]),
            "bias": listed(model.intercept_),
            "accuracy": f"{model.score(X, y):.0%} of {len(X)} flowers",
        }
    )
    ax = page.axes("scatter", "Fisher's measurements of 100 flowers.")
    plot.scatter(X, y, ax, feature_names=IRIS_FEATURES)
    ax = page.axes("mistakes", "Training ends with the first epoch that has no mistakes.")
    plot.history(model, ax)
    ax = page.axes("regions", "The final line, and the species predicted on each side.")
    plot.decision_regions(model, X, y, ax, feature_names=IRIS_FEATURES)
    ax = page.axes("weights", "A petal that is long for its sepal speaks for versicolor.")
    plot.weights(model, ax, feature_names=IRIS_FEATURES)
    page.player(model, X, y, IRIS_FEATURES)
