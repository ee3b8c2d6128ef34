"""XOR: the perceptron goes round in a circle, no line can do better, and a kernel can."""

import numpy as np

from rosenblatt import KernelPerceptron, Perceptron, plot, separability
from rosenblatt.demos.common import listed
from rosenblatt.report import Section

INPUTS = ("first input", "second input")
X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
y = np.array(["false", "true", "true", "false"])


def demo(page: Section) -> None:
    line = Perceptron(max_iter=10, keep="last", shuffle=False, trace=True).fit(X, y)
    curve = KernelPerceptron("poly", degree=2, gamma=1.0, margin=0.0, shuffle=False).fit(X, y)
    witness = separability(X, y).witness
    assert witness is not None
    hulls = X[witness.negative_rows], X[witness.positive_rows]

    page.say(
        "XOR is true when its two inputs differ. The perceptron gets each of the four rows wrong "
        "in turn, and the four updates cancel: every epoch ends where it began, for ever."
    )
    steps = zip(*(line.trace_[key][:4] for key in ("row", "coef", "intercept")), strict=True)
    page.table(
        ["row", "class", "w after it", "b after it"],
        [[f"({listed(X[row])})", y[row], f"({listed(w)})", listed([b])] for row, w, b in steps],
    )
    page.say(
        "No other line would do. A line with two points on one side has the whole segment between "
        "them on that side, and the two classes' segments cross. That crossing is the witness. "
        "The kernel (x·z + 1)² brings in the product of the inputs as a feature, and with it the "
        "same rule converges."
    )
    page.facts(
        {
            "line's mistakes by epoch": listed(line.history_["mistakes"]),
            "witness": f"({listed(witness.point)}) lies between the rows of each class",
            "kernel's mistakes by epoch": listed(curve.history_["mistakes"]),
            "kernel's accuracy": f"{curve.score(X, y):.0%}",
        }
    )
    ax = page.axes("witness", "The crossing would have to be on both sides of the line.")
    plot.scatter(X, y, ax, feature_names=INPUTS).set(xticks=[0, 1], yticks=[0, 1])
    ax.margins(0.3)
    for code, hull in enumerate(hulls):
        ax.plot(*hull.T, color=plot.style.colour(code))
    ax.plot(*witness.point, "k*", markersize=14)
    ax.annotate("witness", tuple(witness.point), (16, -3), textcoords="offset points")
    ax = page.axes("kernel", "With a quadratic kernel, the boundary bends.")
    plot.decision_regions(curve, X, y, ax, feature_names=INPUTS).set(xticks=[0, 1], yticks=[0, 1])
    runs = {"line": line, "quadratic kernel": curve}
    plot.history(runs, page.axes("mistakes", "Only the kernel reaches a clean epoch."))
    page.player(line, X, y, INPUTS)
