"""Starts the programs that the benchmarks time."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
BIN = ROOT / "build" / "bin"
SHARED = Path(os.environ.get("ISKRA_SHARED_DIR", ROOT.parent / "shared"))
DATA = Path(os.environ.get("ISKRA_BENCH_DATA", ROOT / "build" / "data"))
SHARED_TABLES = {"dense": 2_000_000, "sales": 8_000_000, "bike": 5_000_000}

# A pinned OpenBLAS kernel would slow the peers unfairly.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS")}
ENVIRONMENT |= dict.fromkeys(("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "2")

Command = list[str | Path]
Line = dict[str, Any]


def run(command: Command, **environment: str) -> str:
    result = subprocess.run(
        command, cwd=HERE, env=ENVIRONMENT | environment, capture_output=True, text=True
    )
    if result.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
    return result.stdout


def lines(command: Command) -> list[Line]:
    return [json.loads(line) for line in run(command).splitlines()]


@dataclass
class Timing:
    seconds: float
    output: str
    # That of the largest process.
    memory: int


def timed(command: Command, repeat: int = 1, **environment: str) -> Timing:
    """The best run of a whole process."""
    runs = []
    with tempfile.NamedTemporaryFile("r") as peak:
        for _ in range(repeat):
            start = time.perf_counter()
            output = run(["/usr/bin/time", "-f", "%M", "-o", peak.name, *command], **environment)
            runs.append(
                Timing(time.perf_counter() - start, output, 1024 * int(Path(peak.name).read_text()))
            )
    return min(runs, key=lambda timing: timing.seconds)


@cache
def python() -> Path:
    return Path(run(["bash", SHARED / "bench" / "install_peers"]).split()[-1])


def table(name: str) -> Path:
    path = DATA / (f"{name}.csv.gz" if name == "gzip" else f"{name}.csv")
    if not path.exists():
        DATA.mkdir(parents=True, exist_ok=True)
        if name in SHARED_TABLES:
            run([python(), SHARED / "bench" / "make_data.py", name, str(SHARED_TABLES[name]), path])
        else:
            run([python(), HERE / "inputs.py", name, path])
    return path


def mpirun(program: str, *arguments: str | Path, ranks: int = 2) -> Command:
    return [
        "mpirun",
        "--allow-run-as-root",
        "--oversubscribe",
        "-np",
        str(ranks),
        BIN / program,
        *arguments,
    ]


def iskra(file: Path, jobs: list[str], ranks: int = 2) -> dict[str, Line]:
    with tempfile.TemporaryDirectory(dir=DATA) as scratch:
        return {
            line["job"]: line
            for line in lines(mpirun("iskra-bench", file, scratch, *jobs, ranks=ranks))
        }


def peer(name: str, file: Path, jobs: list[str]) -> list[Line]:
    with tempfile.TemporaryDirectory(dir=DATA) as scratch:
        return lines([python(), "-m", "peers", name, file, scratch, *jobs])
