"""The parts of a source as one run of raw blocks, under the columns of the first part."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from rosenblatt.columns.names import fold, listed, merged_order
from rosenblatt.errors import DataError
from rosenblatt.io import formats
from rosenblatt.io.block import RawBlock, Request, counting
from rosenblatt.io.sources import Location, is_built_in, opened, parts

_TOTALS = ("total", "totals", "grand total", "sum")
_PARTITION = re.compile(r"([^=]+)=(.*)")
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def sources_in(source: Location, request: Request) -> list[str]:
    """The files of a source; or the source itself, if it is a built-in name, mail or "-"."""
    paths = [] if formats.is_mail_folder(source, request) else parts(source)
    return [*map(str, paths)] or [str(source)]


def is_in_parts(name: str, sources: Sequence[str]) -> bool:
    return len(sources) > 1 or Path(sources[0]).name != Path(name).name


def raw_blocks(source: Location, request: Request) -> Iterator[tuple[RawBlock, float]]:
    sources = sources_in(source, request)
    return blocks_of(sources, replace(request, in_parts=is_in_parts(str(source), sources)))


def blocks_of(
    sources: Sequence[str], request: Request, first: RawBlock | None = None
) -> Iterator[tuple[RawBlock, float]]:
    """The blocks that have rows, each with the fraction read. `first` may be of another source."""
    sizes = [path.stat().st_size if path.is_file() else 0 for path in map(Path, sources)]
    done, total = 0, sum(sizes)
    for source, size in zip(sources, sizes, strict=True):
        names: tuple[str, ...] = ()
        if first and first.source != source and first.named:
            names = tuple(getattr(first.cells, "columns", ()))
        for block in _part_blocks(source, replace(request, names=names or request.names)):
            if not block.cells.shape[0]:
                continue
            block = replace(block if request.like else _without_totals(block), source=source)
            block = _with_partitions(block) if request.in_parts else block
            if first is None:
                first = columns_only(block)
            elif source != first.source:
                block = aligned(block, first, source, first.source)
            yield block, (done + block.share * size) / total if total else block.share
        done += size


def columns_only(block: RawBlock) -> RawBlock:
    cells = block.cells.clear() if isinstance(block.cells, pl.DataFrame) else block.cells[:0]
    return RawBlock(cells, counting(block.source, "row"), block.named, source=block.source)


def aligned(block: RawBlock, first: RawBlock, name: str, first_name: str) -> RawBlock:
    """A later part's block under the column names of the first part."""
    ours, theirs = block.cells, first.cells
    if not isinstance(ours, pl.DataFrame) or not isinstance(theirs, pl.DataFrame):
        if isinstance(ours, pl.DataFrame) or isinstance(theirs, pl.DataFrame):
            raise DataError(f"Only one of {first_name} and {name} holds sparse rows.")
        return block
    if ours.columns == theirs.columns:
        return block
    spellings = {fold(column): column for column in theirs.columns}
    keys = {fold(column) for column in ours.columns}
    if not block.named and ours.width == theirs.width:
        names = theirs.columns
    elif keys == spellings.keys() or (block.omits_empty and not keys.isdisjoint(spellings)):
        names = [spellings.get(fold(column), column) for column in ours.columns]
    else:
        raise DataError(
            f"The parts' columns disagree: {name} has {listed(ours.columns)}, "
            f"but {first_name} has {listed(theirs.columns)}."
        )
    return replace(block, cells=pl.DataFrame(dict(zip(names, ours, strict=True))))


def stacked(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """One frame below another, with each column in a type that holds all its values."""
    if len(frames) == 1:
        return frames[0]
    if len({(*frame.columns, *frame.dtypes) for frame in frames}) == 1:
        return pl.concat(frames)
    try:
        frame = pl.concat(frames, how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        reason = str(error).partition("\n")[0]
        raise DataError(f"A column's type changes between parts of the data: {reason}") from None
    if frame.width == frames[0].width:
        return frame
    return frame[:, merged_order(piece.columns for piece in frames)]


def _part_blocks(source: str, request: Request) -> Iterator[RawBlock]:
    if is_built_in(source):
        from rosenblatt.io.built_in import read_built_in

        yield read_built_in(source)
    elif source != "-" and Path(source).is_dir():
        yield formats.mail(Path(source), request)
    else:
        with opened(None if source == "-" else Path(source)) as file:
            if file.head or not request.in_parts:
                yield from formats.blocks(file, request)


def _without_totals(block: RawBlock) -> RawBlock:
    """A spreadsheet's last row may be the sum of the others."""
    cells = block.cells
    if block.share < 1 or block.labels is not None or not isinstance(cells, pl.DataFrame):
        return block
    last = cells.item(-1, 0)
    if not isinstance(last, str) or fold(last).rstrip(":") not in _TOTALS:
        return block
    if len(cells) < 2 or (cells.to_series() == last).sum() > 1:
        return block
    note = f"Left out the row of totals at {block.where(len(cells) - 1)}."
    return replace(block, cells=cells.head(-1), notes=(*block.notes, note))


def _with_partitions(block: RawBlock) -> RawBlock:
    """Spark, Dask and pandas keep a column in the names of folders, as in year=2024/."""
    cells, folders = block.cells, Path(block.source).absolute().parents
    found = [*takewhile(bool, (_PARTITION.fullmatch(folder.name) for folder in folders))]
    if not found or not isinstance(cells, pl.DataFrame):
        return block
    have = set(map(fold, cells.columns))
    values = {unquote(match[1]): unquote(match[2]) for match in found[::-1] if match}
    columns = {
        name: pl.lit(None if value == _NO_PARTITION else value, pl.String)
        for name, value in values.items()
        if fold(name) not in have
    }
    notes = (f"The names of the folders give {listed([*columns])}.",) if columns else ()
    cells = cells.with_columns(column.alias(name) for name, column in columns.items())
    return replace(block, cells=cells, partitions=(*columns,), notes=block.notes + notes)
