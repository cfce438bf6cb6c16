"""Runs Iskra on 2 ranks beside its peers on 2 threads, and prints a table, worst ratio first.

Usage: compare.py [--data DIR] [WORD]...; with words, only the rows whose names hold one of them.
Needs a build, and the peers and input generators in ISKRA_SHARED_DIR/bench.
"""

import argparse
import json
import math
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SHARED = Path(os.environ.get("ISKRA_SHARED_DIR", ROOT.parent / "shared"))
TABLE_ROWS = {"dense": 2_000_000, "sales": 8_000_000, "bike": 5_000_000}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("words", nargs="*")
parser.add_argument("--data", type=Path, default=ROOT / "build" / "data", help="for the inputs")
args = parser.parse_args()

Command = list[str | Path]


@dataclass
class Outcome:
    peer: str
    peer_seconds: float
    seconds: float
    remark: str = ""

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds


def run(command: Command, **environment: str) -> str:
    return subprocess.run(
        command, env=os.environ | environment, check=True, capture_output=True, text=True
    ).stdout


def timed(command: Command, repeat: int = 1, **environment: str) -> tuple[float, str]:
    """The best time of a whole process, and its output."""
    times = []
    for _ in range(repeat):
        start = time.perf_counter()
        output = run(command, **environment)
        times.append(time.perf_counter() - start)
    return min(times), output


@cache
def python() -> Path:
    return Path(run(["bash", SHARED / "bench" / "install_peers"]).split()[-1])


def java() -> dict[str, str]:
    home = python().parents[1] / "lib" / "jvm"
    return {"JAVA_HOME": str(home), "PYSPARK_PYTHON": str(python()), "SPARK_LOCAL_IP": "127.0.0.1"}


def table(kind: str) -> Path:
    path: Path = args.data / f"{kind}.csv"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        run([python(), SHARED / "bench" / "make_data.py", kind, str(TABLE_ROWS[kind]), path])
    return path


def iskra(program: str, *arguments: str | Path, ranks: int = 2) -> Command:
    launcher: Command = ["mpirun", "--allow-run-as-root", "-np", str(ranks)]
    return [*launcher, ROOT / "build" / "bin" / program, *arguments]


def job(line: str, tolerance: float = 0, part: str = "") -> Outcome:
    """A job of peers.py; its result must be within `tolerance` of the fastest peer's."""
    words: Command = [table(w[:-4]) if w.endswith(".csv") else w for w in line.split()]
    script = HERE / "shaped_peers.py" if "--shape" in words else SHARED / "bench" / "peers.py"
    peer, own = (
        min(
            (
                entry
                for entry in map(json.loads, run(command).splitlines())
                if part in entry["peer"]
            ),
            key=lambda entry: entry["seconds"],
        )
        for command in ([python(), script, *words], iskra("iskra-bench", *words))
    )
    if not math.isclose(own["result"], peer["result"], rel_tol=tolerance):
        raise SystemExit(f"{line}: the results differ: {own}, {peer}")
    return Outcome(peer["peer"].split("/")[0], peer["seconds"], own["seconds"])


def workflow(program: str, script: str, data: str) -> Outcome:
    path = SHARED / "data" / data
    spark, _ = timed([python(), SHARED / "reference" / script, path], 1, **java())
    with tempfile.TemporaryDirectory() as out:
        own, _ = timed(iskra(program, path, "--split", "modulo", "--out", out), repeat=3)
    return Outcome("Spark", spark, own)


def spark_boosting() -> Outcome:
    arguments: Command = [table("dense"), "--repeat", "1"]
    spark = json.loads(run([python(), SHARED / "bench" / "spark.py", "gbt", *arguments], **java()))
    own = json.loads(run(iskra("iskra-bench", "spark-gbt", *arguments)))
    return Outcome("Spark", spark["seconds"], own["seconds"])


def describe(kind: str) -> Outcome:
    """Beside the fastest peer's bare read."""
    read = job(f"read {kind}.csv")
    own, _ = timed([ROOT / "build" / "bin" / "iskra", "describe", table(kind)], repeat=3)
    return Outcome(f"{read.peer}, read only", read.peer_seconds, own)


def train() -> Outcome:
    settings = [f"--set={entry}" for entry in ("maxIter=100", "maxDepth=6", "maxBins=255")]
    with tempfile.TemporaryDirectory() as out:
        peer, auc = timed([python(), HERE / "train_peer.py", table("dense"), f"{out}/peer"])
        options = ["--label=label", "--test-fraction=0.2", f"--out={out}/own", "--json", *settings]
        own, output = timed([ROOT / "build" / "bin" / "iskra", "train", table("dense"), *options])
    remark = f"AUC {json.loads(output)['metrics']['auc']:.4f}, peer {float(auc):.4f}"
    return Outcome("Polars and LightGBM", peer, own, remark)


def bike_scaling() -> Outcome:
    with tempfile.TemporaryDirectory() as out:
        peaks = Path(out) / "peaks"
        one, _ = timed(iskra("bike-sharing", table("bike"), "--out", out, ranks=1))
        command = iskra("bike-sharing", table("bike"), "--out", out)
        command[4:4] = ["/usr/bin/time", "--append", "--format=%M", f"--output={peaks}"]
        two, _ = timed(command)
        gigabytes = sum(map(int, peaks.read_text().split())) * 1024 / 1e9
    return Outcome("1 rank", one, two, f"{gigabytes:.2f} GB over both ranks")


def spilling(operation: str) -> Outcome:
    """Ten times the budget of both ranks."""
    command = iskra("probe", operation, str(10 * 2 * (256 << 20) // 16))
    in_memory, expected = timed(command, repeat=2)
    spilled, output = timed(command, repeat=2, ISKRA_MEMORY="256M")
    digest, peak, _ = map(int, output.split())
    if digest != int(expected.split()[0]):
        raise SystemExit(f"{operation}: spilling changed the result")
    return Outcome("in memory", in_memory, spilled, f"peak {peak >> 20} MiB a rank")


def rows() -> Iterator[tuple[str, Callable[[], Outcome]]]:
    exact = ["reduce --keys 1000", "reduce --keys 100000", "reduce --keys 10000000", "sort"]
    exact.append("join --rows 10000000")
    for shape in ("text", "skewed", "sorted"):
        for line in ("reduce --keys 2000000", "sort", "join"):
            exact.append(f"{line} --rows 10000000 --shape {shape}")
    for line in exact:
        yield line, partial(job, line)
    for line, tolerance in {
        "sgd dense.csv": 1e-9,
        "tree bike.csv --depth 10 --bins 32": 0.01,
    }.items():
        yield line, partial(job, line, tolerance)
    yield (
        "bike-sharing, whole process",
        partial(workflow, "bike-sharing", "bike.py", "bike/hour.csv"),
    )
    yield "bike-sharing, 5M rows", bike_scaling
    for kind in TABLE_ROWS:
        yield f"read {kind}.csv", partial(job, f"read {kind}.csv")
        yield f"iskra describe {kind}.csv, whole process", partial(describe, kind)
    yield "logistic dense.csv", partial(job, "logistic dense.csv", 1e-5)
    yield "gbt dense.csv", partial(job, "gbt dense.csv --repeat 1", 0.002)
    yield "predict dense.csv", partial(job, "predict dense.csv")
    yield "iskra train dense.csv, whole process", train
    yield "boosting dense.csv by Spark's algorithm", spark_boosting
    for name, data in (("titanic", "titanic/titanic.csv"), ("brooklyn", "brooklyn/sales.csv")):
        yield f"{name}, whole process", partial(workflow, name, f"{name}.py", data)
    for key in ("district", "owner"):
        yield f"group sales.csv by {key}", partial(job, "group sales.csv", part=key)
    for operation in ("sort", "reduce", "join"):
        yield f"{operation}, 5 GiB with ISKRA_MEMORY=256M", partial(spilling, operation)


def main() -> None:
    chosen = [row for row in rows() if not args.words or any(word in row[0] for word in args.words)]
    outcomes = [(name, measure()) for name, measure in chosen]
    print("| Job | Peer | Peer, s | Iskra, s | Ratio | |\n| --- | --- | --- | --- | --- | --- |")
    for name, got in sorted(outcomes, key=lambda entry: entry[1].ratio):
        figures = f"{got.peer_seconds:.3f} | {got.seconds:.3f} | {got.ratio:.2f}"
        print(f"| `{name}` | {got.peer} | {figures} | {got.remark} |")


if __name__ == "__main__":
    main()
