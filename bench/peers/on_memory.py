"""For operations that no peer has: two threads copy 16 bytes a row, in memory that is in use."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from peers.digest import Jobs


def jobs(_peer: str, file: str, _scratch: str, wanted: Sequence[str]) -> Jobs:
    rows = pl.scan_csv(file).select(pl.len()).collect().item()
    sources, targets = np.ones((2, rows)), np.ones((2, rows))
    with ThreadPoolExecutor(2) as threads:
        for name in wanted:
            yield name, lambda: list(threads.map(np.copyto, targets, sources)), lambda _: np.nan
