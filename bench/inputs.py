"""Writes one of the benchmark's synthetic tables: inputs.py NAME FILE. Needs the peers' Python."""

import gzip
import shutil
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

ORDERS = 3_000_000
POINTS = 500_000


def orders(rng: Any, rows: int = ORDERS, words: int = 3, shape: str = "") -> Any:
    """A key with four rows each, 10,000 tags, free text, and a price that is sometimes missing."""
    letters = np.array(list("abcdefghijklmnop"))
    vocabulary = pl.Series(["".join(rng.choice(letters, rng.integers(3, 9))) for _ in range(5000)])
    keys = rng.integers(0, rows // 4, rows)
    tags = rng.integers(0, 10_000, rows)
    if shape == "skewed":
        keys, tags = rng.zipf(1.2, rows) % rows, rng.zipf(1.2, rows) % 10_000
    if shape == "sorted":
        keys, tags = np.sort(keys), np.sort(tags)
    notes = pl.DataFrame(
        {str(i): vocabulary[rng.integers(0, 5000, rows // 8)] for i in range(words)}
    )
    price = pl.Series(rng.lognormal(3.5, 0.6, rows).round(2))
    return pl.DataFrame(
        {
            "id": np.arange(rows),
            "key": keys,
            "tag": "tag-" + pl.Series(tags).cast(pl.String),
            "note": notes.select(pl.concat_str(pl.all(), separator=" ")).to_series()[
                rng.integers(0, rows // 8, rows)
            ],
            "qty": rng.integers(1, 50, rows),
            "price": price.scatter(np.flatnonzero(rng.random(rows) < 0.05), None),
            "day": pl.Series(rng.integers(15_000, 19_000, rows), dtype=pl.Int32).cast(pl.Date),
        }
    )


def points(rng: Any, rows: int = POINTS, width: int = 20, classes: int = 2, digits: int = 3) -> Any:
    """Each class has a score from a few of the features, alone and in pairs."""
    x = rng.normal(size=(rows, width))
    used = min(width, 12)
    scores = x[:, :used] @ rng.normal(0, 0.6, (used, classes)) + rng.gumbel(size=(rows, classes))
    scores += (x[:, :1] * x[:, 1:2] + np.abs(x[:, 2:3])) * np.linspace(-0.7, 0.7, classes)
    table = pl.DataFrame(x.round(digits) if digits else x, schema=[f"x{i}" for i in range(width)])
    return table.with_columns(label=scores.argmax(axis=1))


def categories(rng: Any, rows: int, fields: int) -> Any:
    """Fields of 10,000 categories, each with an effect of its own."""
    codes = rng.integers(0, 10_000, (fields, rows))
    score = sum(rng.normal(0, 3 / fields**0.5, 10_000)[field] for field in codes)
    columns = {f"c{i}": "v" + pl.Series(field).cast(pl.String) for i, field in enumerate(codes)}
    return pl.DataFrame(columns | {"label": (score + rng.logistic(size=rows) > 0).astype(int)})


def thrice(make: Callable[[int], Any]) -> Any:
    """Three columns of one kind of cell."""
    return pl.DataFrame({name: make(1_000_000) for name in "abc"})


PLACES = pl.Series(["Łódź", "Kraków", "Zürich", "北京", "São Paulo", "Київ"])

TABLES: dict[str, Callable[[Any], Any]] = {
    "orders": orders,
    "orders-1k": lambda rng: orders(rng, 1000),
    "orders-100k": lambda rng: orders(rng, 100_000),
    "orders-x10": lambda rng: orders(rng, 10 * ORDERS),
    "long-text": lambda rng: orders(rng, 500_000, words=60),
    "skewed": lambda rng: orders(rng, shape="skewed"),
    "sorted": lambda rng: orders(rng, shape="sorted"),
    "quoted": orders,
    "gzip": lambda rng: orders(rng, 1_000_000),
    "booleans": lambda rng: thrice(lambda rows: rng.random(rows) < 0.5),
    "long-ids": lambda rng: thrice(lambda rows: rng.integers(10**17, 9 * 10**18, rows)),
    "exponents": lambda rng: thrice(lambda rows: np.char.mod("%.6e", rng.normal(size=rows))),
    "accents": lambda rng: thrice(
        lambda rows: PLACES[rng.integers(0, len(PLACES), rows)]
        + pl.Series(rng.integers(0, rows, rows)).cast(pl.String)
    ),
    "times": lambda rng: thrice(
        lambda rows: pl.from_epoch(pl.Series(rng.integers(0, 2**31, rows))).dt.strftime("%F %T")
    ),
    "points": points,
    "points-1k": lambda rng: points(rng, 1000),
    "points-100k": lambda rng: points(rng, 100_000),
    "points-x10": lambda rng: points(rng, 10 * POINTS),
    "5-columns": lambda rng: points(rng, 2_000_000, width=4),
    "1000-columns": lambda rng: points(rng, 20_000, width=999),
    "17-digits": lambda rng: points(rng, digits=0),
    "10-classes": lambda rng: points(rng, 200_000, classes=10),
    "one-hot": lambda rng: categories(rng, 500_000, 10),
    "categories": lambda rng: categories(rng, 1_000_000, 3),
}


def main(name: str, path: str) -> None:
    table = TABLES[name](np.random.default_rng(zlib.crc32(name.encode())))
    draft = Path(f"{path}.draft")
    table.write_csv(draft, quote_style="always" if name == "quoted" else "necessary")
    if path.endswith(".gz"):
        draft.write_bytes(gzip.compress(draft.read_bytes(), 6))
    shutil.move(draft, path)


if __name__ == "__main__":
    main(*sys.argv[1:])
