"""Runs Iskra on 2 ranks beside its peers on 2 threads, and prints tables, worst ratio first.

With words, only the rows whose names, such as "frame.join on orders", match one of them as regular
expressions. Needs a build, and the peers and input generators in ISKRA_SHARED_DIR/bench. The exit
status is 1 if any answers differ.
"""

import argparse
import json
import math
import re
import statistics
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass

import rows
from runs import (
    BIN,
    DATA,
    HERE,
    SHARED,
    Command,
    Line,
    iskra,
    lines,
    mpirun,
    peer,
    python,
    table,
    timed,
)

PEERS = "polars", "duckdb", "sklearn", "lightgbm", "xgboost"
# Iskra's job, the arguments of the shared peers.py, the tolerance of the answer, and the target.
TARGETS = [
    *((f"read {name}", "read", 0, 2) for name in ("dense", "sales", "bike")),
    ("group/district sales", "group", 0, 2),
    ("group/owner sales", "group", 0, 2),
    ("reduce/1000", "reduce --keys 1000", 0, 2),
    ("reduce/10000000", "reduce --keys 10000000", 0, 2),
    ("sort", "sort", 0, 2),
    ("join", "join --rows 10000000", 0, 2),
    ("sgd dense", "sgd", 1e-9, 10),
    ("logistic dense", "logistic", 1e-5, 2),
    ("tree bike", "tree --depth 10 --bins 32", 0.01, 3),
    ("gbt dense", "gbt --repeat 1", 0.002, 2),
    ("predict dense", "predict", 0, 2),
]
WORKFLOWS = [
    ("bike-sharing", "bike.py", "bike/hour.csv", 200),
    ("titanic", "titanic.py", "titanic/titanic.csv", 200),
    ("brooklyn", "brooklyn.py", "brooklyn/sales.csv", 100),
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("words", nargs="*")
parser.add_argument("--reuse-peers", action="store_true", help="for tuning: their last times")
args = parser.parse_args()
disagreements: list[str] = []


@dataclass
class Row:
    name: str
    peer: Line
    own: Line
    target: int = 0

    @property
    def ratio(self) -> float:
        return float(self.peer["seconds"] / self.own["seconds"])

    def __str__(self) -> str:
        both = self.peer, self.own
        times = [
            f"{1000 * line['seconds']:{'.3g' if line['seconds'] < 0.1 else '.0f'}}" for line in both
        ]
        last = (
            [str(self.target)] if self.target else [f"{line['memory'] / 1e6:.0f}" for line in both]
        )
        return (
            f"| {' | '.join([self.name, self.peer['peer'], *times, f'{self.ratio:.2f}', *last])} |"
        )


def chosen(name: str) -> bool:
    return not args.words or any(re.search(word, name) for word in args.words)


def beside(name: str, theirs: list[Line], own: Line, tolerance: float, target: int = 0) -> Row:
    row = Row(name, min(theirs, key=lambda line: line["seconds"]), own, target)
    expected = row.peer.get("result", math.nan)
    if not math.isnan(expected) and not math.isclose(own["result"], expected, rel_tol=tolerance):
        disagreements.append(f"{name}: Iskra gives {own['result']}, {row.peer['peer']} {expected}")
    print(row, file=sys.stderr, flush=True)
    return row


def peers_on(name: str, jobs: list[str]) -> list[Line]:
    saved = DATA / f"{name}.peers.json"
    known: list[Line] = json.loads(saved.read_text()) if saved.exists() else []
    due = [job for job in jobs if not args.reuse_peers or all(job != line["job"] for line in known)]
    known = [line for line in known if line["job"] not in due]
    for library in (*PEERS, "memory"):
        learns = library not in ("polars", "duckdb")
        offered = [
            job
            for job in due
            if (job in rows.WITHOUT_PEER) == (library == "memory")
            and (
                library == "memory"
                or job.startswith("stage.")
                or job.startswith(("learn.", "points.")) == learns
            )
        ]
        if offered and (library, name) not in rows.TOO_SLOW:
            known += peer(library, table(name), offered)
    saved.write_text(json.dumps(known))
    return known


def wide() -> Iterator[Row]:
    for name, all_jobs in rows.JOBS.items():
        runs = [
            (suffix, flags, [job for job in offered if chosen(f"{job} on {name}{suffix}")])
            for suffix, flags, offered in (
                ("", [], all_jobs),
                (", AVX2", ["--avx2"], rows.WITH_AVX2.get(name, [])),
            )
        ]
        wanted = sorted({job for _, _, jobs in runs for job in jobs})
        theirs = peers_on(name, wanted) if wanted else []
        for suffix, flags, jobs in runs:
            # A process for each family, so that one's input is not counted as another's memory.
            for family in sorted({job.partition(".")[0] for job in jobs}):
                own = iskra(table(name), [job for job in jobs if job.startswith(family)] + flags)
                for job, line in own.items():
                    rivals = [rival for rival in theirs if rival["job"] == job]
                    yield beside(
                        f"{job} on {name}{suffix}", rivals, line, rows.tolerance(job, name)
                    )


def command_line(command: str, name: str, folder: str) -> Row:
    """Whole processes."""
    file, model = table(name), f"{folder}/model.json"
    settings = [f"--set={entry}" for entry in ("maxIter=100", "maxDepth=6", "maxBins=255")]
    arguments: dict[str, Command] = {
        "describe": [file, "--json"],
        "train": [
            file,
            "--label=label",
            "--test-fraction=0.2",
            "--out",
            model,
            "--json",
            *settings,
        ],
        "predict": [model, file, "--out", f"{folder}/own.csv"],
        "evaluate": [model, file, "--json"],
    }
    theirs = timed([python(), HERE / "peers" / "commands.py", command, file, folder], 2)
    own = timed([BIN / "iskra", command, *arguments[command]], 2)
    if command == "predict":
        with open(f"{folder}/own.csv") as written:
            result = sum(1 for _ in written) - 1
    else:
        report = json.loads(own.output)
        result = report["rows"] if command == "describe" else report["metrics"]["auc"]
    ranks = 1 if name.endswith("1k") else 2
    return beside(
        f"iskra {command} on {name}",
        [
            vars(theirs)
            | {
                "peer": "polars" if command == "describe" else "lightgbm",
                "result": float(theirs.output),
            }
        ],
        vars(own) | {"result": result, "memory": ranks * own.memory},
        rows.tolerance("command.", name),
    )


def commands() -> Iterator[Row]:
    for name, wanted in rows.COMMANDS.items():
        if any(chosen(f"iskra {command} on {name}") for command in wanted):
            with tempfile.TemporaryDirectory(dir=table(name).parent) as folder:
                yield from (command_line(command, name, folder) for command in wanted)


def targets() -> Iterator[Row]:
    for entry, arguments, tolerance, target in TARGETS:
        job, _, name = entry.partition(" ")
        if chosen(title := f"target.{job}{name and ' on '}{name}"):
            file = table(name or "dense")
            words = arguments.split()
            theirs = lines([python(), SHARED / "bench" / "peers.py", words[0], file, *words[1:]])
            theirs = [line for line in theirs if "group" not in job or job[5:] in line["peer"]]
            own = iskra(file, [f"target.{job}"])[f"target.{job}"]
            yield beside(
                title,
                [line | {"peer": line["peer"].split("/")[0]} for line in theirs],
                own,
                tolerance,
                target,
            )
    for program, script, data, target in WORKFLOWS:
        if chosen(title := f"workflow.{program}"):
            path, java = SHARED / "data" / data, python().parents[1] / "lib" / "jvm"
            spark = timed(
                [python(), SHARED / "reference" / script, path],
                JAVA_HOME=str(java),
                PYSPARK_PYTHON=str(python()),
                SPARK_LOCAL_IP="127.0.0.1",
            )
            with tempfile.TemporaryDirectory() as out:
                whole = timed(mpirun(program, path, "--split", "modulo", "--out", out), 3)
            yield beside(title, [vars(spark) | {"peer": "spark"}], vars(whole), 0, target)


def print_table(title: str, last: list[str], measured: list[Row]) -> None:
    if measured:
        header = ["Job", "Peer", "Peer, ms", "Iskra, ms", "Ratio", *last]
        print(f"\n{title}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
        print(*sorted(measured, key=lambda row: row.ratio), sep="\n")


def main() -> None:
    measured = [*wide(), *commands()]
    print_table("The targets:", ["Target"], list(targets()))
    if rivalled := [row for row in measured if row.peer["peer"] != "memory"]:
        mean = statistics.geometric_mean(row.ratio for row in rivalled)
        losses = sum(row.ratio < 1 for row in rivalled)
        title = f"{len(rivalled)} jobs, of geometric mean ratio {mean:.2f}; {losses} are below 1:"
        print_table(title, ["Peer, MB", "Iskra, MB"], rivalled)
    alone = [row for row in measured if row.peer["peer"] == "memory"]
    print_table(
        "Jobs with no peer, beside copying 16 bytes a row:", ["Peer, MB", "Iskra, MB"], alone
    )
    sys.exit("\n".join(disagreements) or None)


if __name__ == "__main__":
    main()
