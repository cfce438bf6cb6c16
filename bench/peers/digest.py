"""What the peers share."""

import os
from collections.abc import Callable, Iterator
from typing import Any

import polars as pl

# A name, the work to time, and how to make a number of its result.
Jobs = Iterator[tuple[str, Callable[[], Any], Callable[[Any], Any]]]
ORDERED = ("frame.sort", "frame.top")


def digest(table: Any, ordered: bool = False) -> float:
    """As digestOf in bench.hpp."""
    cells = []
    for name, kind in table.schema.items():
        cell = pl.col(name)
        cell = (
            cell.str.len_chars()
            if kind == pl.String
            else cell.list.sum()
            if kind == pl.List
            else cell.dt.epoch("s")
            if kind == pl.Datetime
            else cell
        )
        cells.append(
            cell.to_physical().cast(pl.Float64) if kind == pl.Date else cell.cast(pl.Float64)
        )
    if ordered:
        cells.append((cells[0] * (pl.int_range(pl.len()) % 7)).alias("(weighted)"))
    return float(len(table) + sum(table.select(cell.sum() for cell in cells).row(0)))


def read(file: str) -> Any:
    return pl.read_csv(file, try_parse_dates=True, null_values="")


def synced(path: str) -> str:
    """Iskra's writers wait for the disk, so the peers' do too."""
    descriptor = os.open(path, os.O_RDONLY)
    os.fsync(descriptor)
    os.close(descriptor)
    return path
