"""The look that the pictures share. It is set on each artist, never in Matplotlib's settings."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any
from unicodedata import east_asian_width

from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.transforms import offset_copy
from numpy.typing import ArrayLike

from rosenblatt.plot.fonts import families_for

# Eight colours after Okabe and Ito's for colour-blind readers, then four that are darker or
# lighter than those near them in hue. With seven markers, 84 classes look different.
COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#555555", "#B8A900"),
    *("#4B1FA8", "#8E1146", "#7FD957", "#6B3E0A"),
)
MARKERS = "os^DvPX"
# Areas by which the markers look equally heavy.
MARKER_AREAS = (1.0, 0.82, 1.25, 0.75, 1.25, 1.3, 1.3)
INK = "#222222"
# A line to compare with, such as that of guessing.
GUIDE = {"color": "#888888", "linestyle": "--", "linewidth": 1.0, "marker": ""}
TINT = 0.14
LONGEST_NAME = 36
MOST_LEGEND_ENTRIES = 24


def colour(code: int) -> str:
    return COLOURS[code % len(COLOURS)]


def marker(code: int) -> str:
    return MARKERS[code % len(MARKERS)]


@cache
def outline(marker: str) -> Path:
    """A marker's shape, about one unit across."""
    shape = MarkerStyle(marker)
    return shape.get_path().transformed(shape.get_transform())


def line(ax: Axes, across: ArrayLike, up: ArrayLike, code: int, **properties: object) -> Line2D:
    """A line in a class's colour and marker, unless the `properties` say otherwise."""
    (drawn,) = ax.plot(across, up, color=colour(code), marker=marker(code))
    drawn.set(**properties)
    return drawn


def axes(ax: Axes | None) -> Axes:
    """`ax`, or a new pyplot figure's, which `plt.show()` and notebooks display."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def short(name: object, longest: int = LONGEST_NAME) -> str:
    """A user's label on one printable line, cut in the middle, since both ends tell names apart."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    tail = longest // 3
    return text if len(text) <= longest else f"{text[: longest - tail - 1]}…{text[-tail:]}"


def letter_widths(text: str) -> int:
    """The text's length, with a Chinese or other wide letter counted twice."""
    return sum(1 + (east_asian_width(letter) in "WF") for letter in text)


def class_name(name: str) -> str:
    """A label as it reads in a phrase, where a bare number would pass for a quantity."""
    return name if any(letter.isalpha() for letter in name) else f"class {name}"


def number(value: float) -> str:
    """Four figures, or a whole number of up to nine, with a true minus sign."""
    return (f"{value:.0f}" if 1e3 <= abs(value) < 1e9 else f"{value + 0.0:.4g}").replace("-", "−")


def brief(value: float, _place: object = None) -> str:
    """Three digits, as in 165k, for where a target's amounts have little room."""
    for size, letter in (1e15, ""), (1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"):
        if abs(rounded := float(f"{value:.3g}")) >= size:
            return (f"{rounded / size:g}{letter}" if letter else f"{rounded:g}").replace("-", "−")
    return f"{value + 0.0:.3g}".replace("-", "−")


def vector(values: Iterable[float]) -> str:
    return f"({', '.join(map(number, values))})"


def literal(*texts: str) -> dict[str, object]:
    """Text properties that show `texts` as typed: no mathematics, and a font for every letter."""
    return {"fontfamily": families_for("".join(texts)), "parse_math": False, "usetex": False}


def open_grid(ax: Axes) -> None:
    """A faint grid, and no frame at the top or right."""
    ax.grid(alpha=0.25)
    ax.spines[["top", "right"]].set_visible(False)


def label_axes(ax: Axes, across: str, up: str) -> None:
    ax.set_xlabel(across).set(**literal(across))
    ax.set_ylabel(up).set(**literal(up))


def label_rows(ax: Axes, names: Sequence[str]) -> None:
    """Name the heights 0, 1, 2 and so on."""
    size = None if len(names) <= 15 else "x-small"
    step = 1 + len(names) // 41
    ax.set_yticks(range(0, len(names), step))
    ax.set_yticklabels(names[::step], fontdict={"size": size, **literal(*names)})
    ax.tick_params(axis="y", length=0)


def key(marker: str, face: str, edge: str | None = None, size: float = 6) -> Line2D:
    """A legend's sample of a marker."""
    return Line2D([], [], linestyle="", marker=marker, mfc=face, mec=edge or face, markersize=size)


def legend(ax: Axes, entries: Sequence[tuple[Artist, str]], loc: str = "best") -> None:
    """Under the axes, where it hides nothing, if the layout will make room. Else at `loc`."""
    names = [name for _, name in entries]
    figure = ax.figure.figure
    place: dict[str, Any] = {"loc": loc, "framealpha": 0.85}
    if figure.get_layout_engine() is not None:
        letters = 72 * ax.bbox.width / figure.dpi / (0.45 * rcParams["font.size"])
        widths = [letter_widths(name) + 5 for name in names]
        rows = next(
            (rows for rows in range(1, len(names)) if _legend_width(widths, rows) <= letters),
            len(names),
        )
        drop = -3.4 * rcParams["font.size"]
        place = {
            "loc": "upper center",
            "bbox_to_anchor": (0.5, 0),
            "bbox_transform": offset_copy(ax.transAxes, figure, y=drop, units="points"),
            "ncols": -(-len(names) // rows),
            "frameon": False,
            "borderaxespad": 0,
        }
    # Matplotlib reads the names that it is given: it drops those that start with "_".
    box = ax.legend(
        [handle for handle, _ in entries],
        ["name"] * len(names),
        fontsize="small",
        handletextpad=0.4,
        columnspacing=1.1,
        handlelength=1.6,
        **place,
    )
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set(text=name, **literal(name))


def _legend_width(widths: list[int], rows: int) -> int:
    return sum(max(widths[start : start + rows]) for start in range(0, len(widths), rows))
