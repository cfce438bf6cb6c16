"""Times jobs on one peer, a line of JSON for each: python -m peers PEER FILE SCRATCH JOB...

Jobs that the peer does not offer are skipped. Imports and loading are outside the clock.
"""

import importlib
import json
import re
import sys
import time
from pathlib import Path


def main(peer: str, file: str, scratch: str, *wanted: str) -> None:
    module = {"polars": "on_polars", "duckdb": "on_duckdb", "memory": "on_memory"}.get(
        peer, "learners"
    )
    jobs = importlib.import_module(f"peers.{module}").jobs(peer, file, scratch, wanted)
    for name, work, summarize in jobs:
        if name not in wanted:
            continue
        Path("/proc/self/clear_refs").write_text("5")
        times: list[float] = []
        # The first run pays for fresh pages, which on a virtual machine can take most of it.
        while len(times) < 2 or (sum(times) < 2 and (len(times) < 3 or sum(times) < 0.1)):
            result = None
            start = time.perf_counter()
            result = work()
            times.append(time.perf_counter() - start)
        memory = 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
        line = {"job": name, "peer": peer, "seconds": min(times), "memory": memory}
        print(json.dumps(line | {"result": float(summarize(result))}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
