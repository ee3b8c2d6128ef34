"""A page is a list of sections, and a section is a list of blocks that one template lays out."""

from __future__ import annotations

import base64
import hashlib
import io
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from numpy.typing import ArrayLike

from rosenblatt import __version__
from rosenblatt.columns.names import listed
from rosenblatt.errors import DataWarning
from rosenblatt.plot import Replay
from rosenblatt.plot.fonts import missing_letters
from rosenblatt.plot.protocols import Rows
from rosenblatt.report.player import player
from rosenblatt.rules.perceptron import Perceptron

# Small in inches, so that the lettering can still be read at a phone's width.
INCHES = (5.0, 4.0)
DOTS_AN_INCH = 180
SCRIPTS = "player.js", "threshold.js"


@dataclass
class Picture:
    name: str
    caption: str
    figure: Figure

    @cached_property
    def png(self) -> bytes:
        file = io.BytesIO()
        with warnings.catch_warnings():
            # Matplotlib warns of each letter by its number, and does not give the cure.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            self.figure.savefig(file, format="png", dpi=DOTS_AN_INCH, facecolor="white")
        if missing := missing_letters("".join(t.get_text() for t in self.figure.findobj(Text))):
            warnings.warn(
                f"No installed font has {listed(missing, 5)}, so the picture “{self.name}” shows "
                "boxes instead. Install one that does, such as a Noto font, and run this again.",
                DataWarning,
                stacklevel=1,
            )
        return file.getvalue()

    @property
    def address(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.png).decode()}"


@dataclass
class Section:
    """Each method adds one block. All text is shown as typed, never as markup."""

    anchor: str
    title: str
    blocks: list[tuple[str, object]] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    tables: list[list[list[str]]] = field(default_factory=list)  # The facts too, as plain cells.

    def add(self, kind: str, content: object) -> None:
        self.blocks.append((kind, content))

    def say(self, text: str) -> None:
        self.add("text", text)

    def some(
        self, kind: str, items: Sequence[object], shown: int, count: int = 0, noun: str = ""
    ) -> None:
        """The first few `items`, and the others on request. They are the first of `count`."""
        self.add("some", (kind, items, shown, count, noun and f" {noun}"))

    def facts(self, facts: Mapping[str, object]) -> None:
        self.tables.append([[f"{name}:", str(value)] for name, value in facts.items()])
        self.add("facts", dict(facts))

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        self.tables.append([list(header), *([str(cell) for cell in row] for row in rows)])
        self.add("table", self.tables[-1])

    def axes(
        self, name: str, caption: str, height: float = INCHES[1], width: float = INCHES[0]
    ) -> Axes:
        """Axes to draw a picture on. Pictures that follow each other sit side by side."""
        figure = Figure((width, height), layout="constrained")
        self.pictures.append(Picture(name, caption, figure))
        self.add("picture", self.pictures[-1])
        return figure.add_subplot()

    def player(
        self,
        model: Perceptron,
        X: Rows,
        y: ArrayLike,
        feature_names: Sequence[str],
        row_numbers: Sequence[int] | None = None,
    ) -> None:
        """Step through the updates of a `Perceptron` traced from zero weights on two features."""
        self.add("player", player(model, Replay(model, X, y, feature_names), row_numbers))


def render(title: str, subtitle: str, sections: Sequence[Section | None]) -> str:
    """The whole HTML. Its own policy lets it load nothing, and run no script but ours."""
    assets = files(__package__) / "assets"
    script = "".join((assets / name).read_text(encoding="utf-8") for name in SCRIPTS)
    page = _template().render(
        title=title,
        subtitle=subtitle,
        sections=[section for section in sections if section],
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=__version__,
    )
    # A file name that is not valid text would otherwise make the page impossible to save.
    return page.encode(errors="replace").decode()


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__, "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html")
