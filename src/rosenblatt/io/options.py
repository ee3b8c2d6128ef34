"""What a user can say about a file, in place of each guess."""

from dataclasses import dataclass

FORMATS = (
    *("csv", "excel", "parquet", "jsonl", "svmlight"),
    *("fasttext", "arff", "numpy", "mat", "mail"),
)
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """An option left at None is guessed.

    `separator` is one character or a name in `SEPARATORS`, and a space stands for any run of
    spaces. `quote` is one character, or "none". `skip_rows` counts the lines above the header.
    `sheet` and the items of `categorical` are names, or positions counted from 1. `names` are for
    the columns of a table that has no header. `numeric_label` says whether the label to guess is a
    number or a class.
    """

    format: str | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    sheet: str | int | None = None
    quote: str | None = None
    day_first: bool | None = None
    transpose: bool | None = None
    categorical: tuple[str | int, ...] = ()
    names: tuple[str, ...] = ()
    numeric_label: bool | None = None

    def __post_init__(self) -> None:
        columns = self.categorical or ()
        tidied = {
            "separator": {**SEPARATORS, "\\t": "\t"}.get(self.separator or "", self.separator),
            "quote": "" if self.quote == "none" else self.quote,
            "categorical": (columns,) if isinstance(columns, str | int) else tuple(columns),
            "names": tuple(map(str, self.names)),
        }
        for name, value in tidied.items():
            object.__setattr__(self, name, value)
        if self.format not in (None, *FORMATS):
            raise ValueError(f"--format must be one of {', '.join(FORMATS)}, not {self.format!r}.")
        if self.separator is not None and not _is_mark(self.separator):
            names = ", ".join(SEPARATORS)
            raise ValueError(f"--separator must be one ASCII character, or one of {names}.")
        if self.quote and (not _is_mark(self.quote) or self.quote in (" ", self.separator)):
            raise ValueError("--quote must be none, or an ASCII character but not the separator.")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        if self.skip_rows is not None and self.skip_rows < 0:
            raise ValueError("--skip-rows cannot be negative.")
        try:
            "a".encode(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(f"--encoding {self.encoding!r} is not a known encoding.") from None


def _is_mark(text: str) -> bool:
    return len(text) == 1 and text.isascii() and text not in "\r\n"
