"""The least time that this machine needs for some work, from its measured rates."""

import functools
import os
import tempfile
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np


def best(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=5))


@functools.cache
def operations_per_second() -> float:
    """Of a large product of float matrices, on all cores."""
    square = np.ones((2048, 2048), np.float32)
    return 2 * 2048**3 / best(lambda: square @ square)


@functools.cache
def bytes_per_second() -> float:
    """Of reading memory, on all cores."""
    parts = [np.ones(1 << 26, np.float32) for _ in os.sched_getaffinity(0)]
    with ThreadPoolExecutor(len(parts)) as pool:
        return sum(part.nbytes for part in parts) / best(lambda: list(pool.map(np.max, parts)))


def passes(count: int, rows: np.ndarray, operations_per_value: float) -> float:
    return count * max(rows.nbytes / bytes_per_second(), rows.size * operations_per_value / operations_per_second())


def durable_copy(file: Path) -> float:
    def copy() -> None:
        with file.open("rb") as original, tempfile.TemporaryFile(dir=file.parent) as duplicate:
            while piece := original.read(1 << 20):
                duplicate.write(piece)
            duplicate.flush()
            os.fsync(duplicate.fileno())

    return best(copy)
