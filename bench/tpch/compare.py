"""Times the TPC-H queries on 2 ranks, beside DuckDB and Polars on 2 threads, all in memory.

A ratio is the fastest peer's time over Iskra's. Every row is checked against DuckDB's answer, and
a wrong one makes the exit status 1. Run this with the Python that `install_peers` prints.
"""

import argparse
import importlib
import math
import re
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from runs import SHARED, lines, mpirun

# It makes the data and finds the queries' texts, which may not be copied into this project.
sys.path.append(str(SHARED / "bench"))
suite = importlib.import_module("queries")

Row = Sequence[Any]
Tables = dict[str, Path]
Engine = Callable[[str], Callable[[], Any]]
# Spark rounds a quotient of decimals to this many places or more.
QUOTIENT_PLACES = 6


@dataclass
class Result:
    seconds: float
    rows: list[Row]


def rows_of(table: Any) -> list[Row]:
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def same_cell(got: Any, wanted: Any) -> bool:
    if got is None or wanted is None:
        return got is wanted
    if isinstance(wanted, float):
        # DuckDB divides decimals as doubles.
        places = max(QUOTIENT_PLACES, len(str(got).partition(".")[2]))
        return abs(float(got) - wanted) <= 0.5 / 10.0**places + 1e-13 * abs(wanted)
    if isinstance(wanted, Decimal | int):
        return Decimal(str(got)) == wanted
    return str(got) == str(wanted)


def same_row(got: Row, wanted: Row) -> bool:
    return len(got) == len(wanted) and all(map(same_cell, got, wanted))


class Answer:
    """DuckDB's rows. Those that tie in the ORDER BY may swap, also across the LIMIT."""

    def __init__(self, duckdb: Engine, text: str) -> None:
        limit = re.search(r"\blimit\s+(\d+)\s*$", text)
        unlimited = text[: limit.start()] if limit else text
        table = duckdb(unlimited)()
        order = re.search(r"\border\s+by\s+([\w\s,]+)$", unlimited)
        names = [key.split()[0] for key in order[1].split(",")] if order else []
        self.keys = [table.column_names.index(name) for name in names]
        self.rows = rows_of(table)
        self.count = min(len(self.rows), int(limit[1])) if limit else len(self.rows)

    def key(self, row: Row) -> Row:
        return tuple(row[index] for index in self.keys)

    def fault(self, rows: list[Row]) -> str | None:
        if len(rows) != self.count:
            return f"{len(rows)} rows instead of {self.count}"
        ties = defaultdict(list)
        for row in self.rows:
            ties[self.key(row)].append(row)
        for position, (got, wanted) in enumerate(zip(rows, self.rows, strict=False), 1):
            unused = ties[self.key(wanted)]
            match = next((row for row in unused if same_row(got, row)), None)
            if match is None:
                return f"row {position} is {list(got)} instead of {list(map(str, wanted))}"
            unused.remove(match)
        return None


def csv_folder(tables: Tables) -> Path:
    folder = tables["lineitem"].parent / "csv"
    folder.mkdir(exist_ok=True)
    for name, path in tables.items():
        if not (target := folder / f"{name}.csv").exists():
            partial = target.with_suffix(".partial")
            # Without quotes, `readCsv` would trim the spaces around a comment.
            suite.pl.scan_parquet(path).sink_csv(partial, quote_style="non_numeric")
            partial.rename(target)
    return folder


def time_iskra(folder: Path, names: list[str], repeat: int) -> dict[str, Result]:
    numbers = [name.removeprefix("q") for name in names]
    output = lines(mpirun("iskra-tpch", folder, "--repeat", str(repeat), *numbers))
    return {line["query"]: Result(line["seconds"], line["rows"]) for line in output}


def time_peer(engine: Engine, texts: dict[str, str], repeat: int) -> dict[str, Result]:
    """Leaves out the queries that the peer refuses."""
    results = {}
    for name, text in texts.items():
        best = math.inf
        try:
            for _ in range(repeat):
                start = time.perf_counter()
                fetch = engine(text)
                best = min(best, time.perf_counter() - start)
            results[name] = Result(best, rows_of(fetch()))
        except suite.pl.exceptions.PolarsError as error:
            print(f"{name} refused: {error}", file=sys.stderr)
    return results


def is_near(rows: list[Row], answer: Answer) -> bool:
    """Peers round decimals in ways of their own, which is no reason to leave out their times."""
    if len(rows) != answer.count:
        return False
    return all(
        math.isclose(got, wanted, rel_tol=1e-4, abs_tol=0.01)
        if isinstance(wanted, Decimal | float) and got is not None
        else same_cell(got, wanted)
        for pair in zip(rows, answer.rows, strict=False)
        for got, wanted in zip(*pair, strict=True)
    )


def report(answers: dict[str, Answer], results: dict[str, dict[str, Result]]) -> bool:
    """Prints the table, and returns whether all of Iskra's answers are right."""
    print(f"{'ms':5}" + "".join(f"{engine:>10}" for engine in results) + f"{'ratio':>8}")
    ratios = []
    for name, answer in answers.items():
        got = {engine: each[name] for engine, each in results.items() if name in each}
        seconds = {
            engine: result.seconds
            for engine, result in got.items()
            if engine == "iskra" or not answer.fault(result.rows) or is_near(result.rows, answer)
        }
        cells = [f"{1000 * seconds[each]:.1f}" if each in seconds else "-" for each in results]
        note = ""
        if "iskra" in got:
            if fault := answer.fault(got["iskra"].rows):
                note = f"  wrong: {fault}"
            else:
                ours = seconds.pop("iskra")
                ratios.append(min(seconds.values()) / ours)
                note = f"{ratios[-1]:8.2f}"
        print(f"{name:5}" + "".join(f"{cell:>10}" for cell in cells) + note)
    if ratios:
        print(
            f"{len(ratios)} of {len(answers)} right; "
            f"geometric mean {statistics.geometric_mean(ratios):.2f}, worst {min(ratios):.2f}"
        )
    return "iskra" not in results or len(ratios) == len(answers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("queries", nargs="*", type=int, help="numbers from 1 to 22; all by default")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--repeat", type=int, default=5)
    parser.add_argument("--peers-only", action="store_true")
    args = parser.parse_args()
    known = suite.queries_of("tpch", None)
    names = [f"q{number}" for number in args.queries] or list(known)
    if unknown := set(names) - set(known):
        parser.error(f"there is no query {min(unknown)}")
    texts = {name: known[name] for name in names}
    tables = suite.tables_of("tpch", args.scale)
    folder = csv_folder(tables)

    results = {} if args.peers_only else {"iskra": time_iskra(folder, names, args.repeat)}
    duckdb = suite.on_duckdb(tables, cached=True, large=False)
    answers = {name: Answer(duckdb, text) for name, text in texts.items()}
    results["duckdb"] = time_peer(duckdb, texts, args.repeat)
    del duckdb
    results["polars"] = time_peer(suite.on_polars(tables, cached=True), texts, args.repeat)
    sys.exit(0 if report(answers, results) else 1)


if __name__ == "__main__":
    main()
