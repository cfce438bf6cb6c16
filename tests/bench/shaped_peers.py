"""Times Polars and DuckDB on keys that are text, skewed or sorted, as iskra-bench makes them."""

import argparse
import json
import os
import timeit
from collections.abc import Callable
from typing import Any

os.environ["POLARS_MAX_THREADS"] = "2"

import duckdb
import numpy as np
import polars as pl

QUERIES = {
    "reduce": "select k, sum(v) from l group by k",
    "sort": "from l order by k",
    "join": "from l join r using (k)",
}
FRAME_JOBS: dict[str, Callable[[Any, Any], Any]] = {
    "reduce": lambda left, _: left.group_by("k").agg(pl.sum("v")),
    "sort": lambda left, _: left.sort("k"),
    "join": lambda left, right: left.join(right, on="k"),
}


def split_mix(rows: Any) -> Any:
    bits = rows + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> shift)) * np.uint64(factor)
    return bits ^ (bits >> 31)


def keys_of(rows: Any, shape: str, keys: int) -> Any:
    if shape == "sorted":
        return rows // (len(rows) // keys if keys else 1)
    bits = split_mix(rows)
    if shape == "skewed":
        return (bits >> 40) >> (bits % 24)
    return bits % keys if keys else bits


def table(keys: Any, shape: str, value: str) -> Any:
    frame = pl.DataFrame({"k": keys, value: np.arange(len(keys))})
    return frame.with_columns(k=pl.format("user-{}", "k")) if shape == "text" else frame


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=QUERIES)
    parser.add_argument("--shape", choices=["text", "skewed", "sorted"], required=True)
    parser.add_argument("--rows", type=int, default=50_000_000)
    parser.add_argument("--keys", type=int, default=1000)
    args = parser.parse_args()

    rows = np.arange(args.rows, dtype=np.uint64)
    left = table(keys_of(rows, args.shape, args.keys * (args.job == "reduce")), args.shape, "v")
    shuffled = rows if args.shape == "sorted" else rows * 2_654_435_761 % args.rows
    right_keys = shuffled if args.shape == "skewed" else keys_of(shuffled, args.shape, 0)
    right = table(right_keys if args.job == "join" else rows[:0], args.shape, "w")
    db = duckdb.connect(config={"threads": 2})
    db.execute("set enable_progress_bar = false")
    for name, frame in (("l", left), ("r", right)):
        db.register("source", frame.to_arrow())
        db.execute(f"create table {name} as from source")

    query = f"create or replace table result as {QUERIES[args.job]}"
    peers: dict[str, Callable[[], int]] = {
        "polars": lambda: len(FRAME_JOBS[args.job](left, right)),
        "duckdb": lambda: db.execute(query).fetchall()[0][0],
    }
    for peer, work in peers.items():
        result = work()
        seconds = min(timeit.repeat(work, number=1, repeat=2))
        print(json.dumps({"job": args.job, "peer": peer, "seconds": seconds, "result": result}))


if __name__ == "__main__":
    main()
