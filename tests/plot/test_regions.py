import io
import shutil
import subprocess

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib import font_manager
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits, load_wine, make_moons
from sklearn.ensemble import VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from rosenblatt import Perceptron, plot
from rosenblatt.plot import fonts, style

pytestmark = pytest.mark.slow


def scaled(model=None):
    return make_pipeline(StandardScaler(), model or Perceptron())


def points(ax, gid):
    found = [part.get_offsets() for part in ax.collections if part.get_gid() == gid]
    return np.concatenate(found or [np.empty((0, 2))])


def boundary(ax):
    return next(line for line in ax.lines if line.get_gid() == "boundary").get_xydata()


def words(ax):
    ax.figure.savefig(io.BytesIO(), format="raw")
    return " ".join(" ".join(text.get_text().split()) for text in ax.figure.findobj(Text))


def off_colour(ax):
    """How many rows the rendered picture puts on another class's tint."""
    rows = [part for part in ax.collections if part.get_gid() == "rows"]
    for artist in [*ax.lines, *ax.collections[1:]]:
        artist.set_visible(False)
    ax.collections[0].set_alpha(1)
    ax.figure.set_dpi(300)
    file = io.BytesIO()
    ax.figure.savefig(file, format="raw", dpi=300)
    pixels = np.frombuffer(file.getvalue(), np.uint8).reshape(-1, int(ax.figure.bbox.width), 4)
    return sum(
        to_hex(pixels[-1 - int(up), int(across)] / 255) != to_hex(part.get_facecolor()[0])
        for part in rows
        for across, up in ax.transData.transform(part.get_offsets())
    )


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-3, 0), (1e-30, 0), (1e12, 0), (1, 1e7)])
def test_the_boundary_is_exact_at_any_scale(ax, two_irises, scale, shift):
    X, y = two_irises[0] * scale + shift, two_irises[1]
    model = scaled().fit(X, y)
    assert plot.decision_regions(model, X, y, ax) is ax
    assert len(boundary(ax)) == 2
    assert abs(model.decision_function(boundary(ax))).max() < 1e-6
    assert np.ptp(ax.get_xlim()) < 1.5 * np.ptp(X[:, 0])


def test_a_vertical_boundary(ax):
    X, y = [[1, 0], [2, 0], [3, 0], [4, 0]], [0, 0, 0, 1]
    plot.decision_regions(Perceptron(shuffle=False).fit(X, y), X, y, ax)
    assert np.allclose(boundary(ax)[:, 0], 10 / 3)
    assert np.allclose(sorted(boundary(ax)[:, 1]), ax.get_ylim())


@pytest.mark.parametrize(
    "model",
    [
        Perceptron(),
        SVC(),
        KNeighborsClassifier(1),
        DecisionTreeClassifier(max_depth=3),
        FixedThresholdClassifier(LogisticRegression(), threshold=0.8),
    ],
    ids=lambda model: type(model).__name__,
)
def test_just_the_mistakes_lie_on_another_colour_and_are_ringed(ax, model):
    X, y = make_moons(120, noise=0.25, random_state=1)
    wrong = model.fit(X, y).predict(X) != y
    plot.decision_regions(model, X, y, ax)
    assert np.array_equal(points(ax, "mistakes"), X[wrong])
    assert abs(off_colour(ax) - wrong.sum()) <= 1  # A row can be within a pixel of the border.


def test_test_rows_are_told_apart(ax, two_irises):
    X, y = two_irises
    model = Perceptron().fit(X[::2], y[::2])
    plot.decision_regions(model, X[::2], y[::2], ax, X_test=X[1::4], y_test=y[1::4])
    assert (len(points(ax, "rows")), len(points(ax, "test"))) == (50, 25)
    assert "test row" in words(ax)


@pytest.mark.parametrize("convert", [lambda X: X, lambda X: pl.DataFrame(X.to_dict("list"))])
def test_four_features_get_a_labelled_view_of_two(ax, iris, convert):
    X, y = convert(iris[0]), iris[1]
    plot.decision_regions(scaled(LogisticRegression()).fit(X, y), X, y, ax)
    assert {ax.get_xlabel(), ax.get_ylabel()} < set(X.columns)
    assert "2 of 4 features" in words(ax) and "virginica" in words(ax)


@pytest.mark.parametrize("features", [(3, 0), ("petal width (cm)", "sepal length (cm)")])
def test_chosen_features(ax, iris, features):
    plot.decision_regions(scaled().fit(*iris), *iris, ax, features=features)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("petal width (cm)", "sepal length (cm)")


def test_one_feature_gets_a_band_for_each_class(ax):
    X, y = sparse.csr_array([[1.0], [2], [3], [4]]), ["a", "a", "a", "b"]
    plot.decision_regions(Perceptron(shuffle=False).fit(X, y), X, y, ax)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "b"]
    assert np.allclose(boundary(ax)[:, 0], 10 / 3)


@pytest.mark.parametrize("n_classes", [2, 3, 10])
def test_without_a_faithful_pair_the_scores_place_the_rows(ax, n_classes):
    X, y = load_digits(return_X_y=True)
    X, y = np.tile(X[:300], 2), y[:300] % n_classes
    model = LogisticRegression(C=1e-4).fit(X, y)
    plot.decision_regions(model, X, y, ax)
    assert ax.get_xlabel().startswith("score")
    assert abs(off_colour(ax) - (model.predict(X) != y).sum()) <= 2


def test_texts_and_a_model_without_scores(ax):
    X, y = ["win cash", "cash now", "see you", "at home"], ["spam", "spam", "ham", "ham"]
    model = make_pipeline(CountVectorizer(), VotingClassifier([("only", Perceptron())]))
    plot.decision_regions(model.fit(X, y), X, y, ax)
    assert ax.get_xlabel() == "vote: spam over ham"


def test_a_model_that_refuses_made_up_rows_is_drawn_by_its_scores(ax):
    X, y = np.array([[0, 1], [1, 2], [2, 0], [2, 2]]), [0, 0, 1, 1]
    plot.decision_regions(make_pipeline(OneHotEncoder(), Perceptron()).fit(X, y), X, y, ax)
    assert ax.get_xlabel() == "score: class 1 over class 0"


def test_a_frame_with_a_category(ax, iris):
    X = iris[0].assign(bed=pd.Categorical(["north", "south", "south"] * 50))
    encode = make_column_transformer((OneHotEncoder(), ["bed"]), remainder=StandardScaler())
    model = make_pipeline(encode, LogisticRegression()).fit(X, iris[1])
    plot.decision_regions(model, X, iris[1], ax, features=(2, 3))
    assert "2 of 5 features" in words(ax)


def test_rows_that_are_not_drawn_are_counted(ax, two_irises):
    X, y = two_irises[0].copy(), two_irises[1]
    X[0, 0], X[1, 1] = np.nan, 1e6
    plot.decision_regions(DecisionTreeClassifier().fit(X, y), X, y, ax)
    assert "1 with a missing value, 1 far outside" in words(ax)
    assert ax.get_ylim()[1] < 10


@pytest.mark.parametrize(("n_rows", "n_far"), [(8, 1), (20, 1), (20, 2), (150, 3)])
def test_outliers_do_not_flatten_a_small_table(ax, n_rows, n_far):
    X, y = np.random.default_rng(0).random((n_rows, 2)), np.arange(n_rows) % 2
    X[:n_far, 1] = 1e7
    plot.decision_regions(DecisionTreeClassifier().fit(X, y), X, y, ax)
    for drawn in (ax, plot.scatter(X, y, Figure().add_subplot())):
        assert drawn.get_ylim()[1] < 2 and f"{n_far} far outside" in words(drawn)


def test_a_row_that_flattens_nothing_is_drawn(ax):
    X, y = [[n, n] for n in (0, 1, 2, 3, 4, 5, 6, 20)], [0, 1] * 4
    assert len(points(plot.scatter(X, y, ax), "rows")) == 8


def test_a_million_rows_are_sampled_and_a_rare_class_survives(ax):
    X = np.random.default_rng(0).normal(size=(1_000_000, 2))
    y = (X[:, 0] > 0).astype(int)
    y[[5, 500_000]] = 2
    plot.decision_regions(Perceptron().fit(X[:100], y[:100]), X, y, ax)
    assert "2,002 from 1,000,000 rows" in words(ax)
    assert X[500_000].tolist() in points(ax, "rows").tolist()


def test_a_label_that_the_model_never_saw_is_a_mistake(ax):
    X, y = load_wine(return_X_y=True)
    plot.decision_regions(scaled().fit(X[y < 2], y[y < 2]), X, y, ax)
    assert len(points(ax, "mistakes")) == (y == 2).sum()


def test_classes_differ_in_colour_and_marker():
    assert len({(style.colour(code), style.marker(code)) for code in range(84)}) == 84
    assert len(set(map(style.colour, range(12)))) == 12


@pytest.mark.filterwarnings("error")
def test_labels_stay_text(ax, two_irises):
    X, y = two_irises[0], np.repeat(["$\\nope{$", "_hidden"], 50)
    plot.decision_regions(Perceptron().fit(X, y), X, y, ax, feature_names=["$a^$", "b\0"])
    assert all(label in words(ax) for label in ("$\\nope{$", "_hidden", "$a^$"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("listed", [True, False], ids=["listed", "installed since"])
def test_chinese_labels_render(ax, two_irises, monkeypatch, listed):
    if not shutil.which("fc-list") or not subprocess.check_output(["fc-list", ":lang=zh"]):
        pytest.skip("no Chinese font is installed")
    if not listed:
        others = [
            font
            for font in font_manager.fontManager.ttflist
            if not fonts.has_letter(font.fname, "鸢")
        ]
        monkeypatch.setattr(font_manager.fontManager, "ttflist", others)
    fonts.font_with.cache_clear()
    fonts.newly_installed.cache_clear()
    X, y = two_irises[0], np.repeat(["山鸢尾", "变色鸢尾"], 50)
    plot.decision_regions(Perceptron().fit(X, y), X, y, ax, feature_names=["花萼", "花瓣"])
    assert "山鸢尾" in words(ax)  # A missing letter would warn.


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": Perceptron()}, "not a fitted classifier"),
        ({"y": [0, 1]}, "100 rows, but y has 2"),
        ({"X_test": [[1, 2]]}, "together"),
        ({"features": ["girth"]}, "not a numeric feature"),
        ({"features": [0, 0]}, "two different"),
        ({"feature_names": ["a"]}, "1 feature names for 2"),
        ({"X": np.empty((0, 2)), "y": []}, "no rows"),
    ],
)
def test_bad_input(ax, two_irises, change, message):
    given = {"model": Perceptron().fit(*two_irises), "X": two_irises[0], "y": two_irises[1]}
    with pytest.raises(ValueError, match=message):
        plot.decision_regions(**given | change, ax=ax)


def test_a_scatter_fits_its_axes_to_the_rows(ax, two_irises):
    X, y = two_irises
    plot.scatter(X, y, ax)
    assert np.array_equal(points(ax, "rows"), X)
    assert 4 < ax.get_xlim()[0] < X[:, 0].min() and X[:, 0].max() < ax.get_xlim()[1] < 7.5
