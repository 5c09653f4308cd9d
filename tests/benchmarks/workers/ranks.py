"""Measures workers of 1, 2 and 4 ranks, with one thread each, against a server on this machine.

Usage: ranks.py BIN_FOLDER [speed|others|memory|messages]... It needs NumPy, Open MPI and two idle cores.
"""

import contextlib
import json
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

ROWS, COLUMNS, CLUSTERS = 2_000_000, 64, 100
LLOYD = ["--method", "kmeans", "--max-iterations", "100", "--tolerance", "0"]


@dataclass
class Worker:
    log: Path
    ranks: list[int]

    def stages(self) -> dict[str, float]:
        """The seconds that the last job spent in each stage."""
        while "Finished" not in self.log.read_text():
            time.sleep(0.05)
        line = [line for line in self.log.read_text().splitlines() if "Finished" in line][-1]
        return {stage: float(seconds) for stage, seconds in re.findall(r"[;,] ([\w -]+) ([\d.]+) s", line)}

    def peak_megabytes(self) -> list[float]:
        """Each rank's highest resident memory, with the mapped file of its rows."""
        statuses = [Path(f"/proc/{rank}/status").read_text() for rank in self.ranks]
        return [int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6 for status in statuses]


class Bench:
    def __init__(self, programs: Path, scratch: Path, address: str) -> None:
        self.programs = programs
        self.scratch = scratch
        self.address = address

    def akin(self, *words: object) -> str:
        command = [str(word) for word in (self.programs / "akin", *words, "--server", self.address)]
        return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, check=True).stdout

    def upload(self, rows: int, columns: int) -> str:
        """Overlapping groups, on which k-means takes all the iterations that it may."""
        random = np.random.default_rng(0)
        values = random.standard_normal((rows, columns), dtype=np.float32)
        values += random.normal(0, 0.4, (CLUSTERS, columns)).astype(np.float32)[random.integers(0, CLUSTERS, rows)]
        np.save(self.scratch / "rows.npy", values)
        return self.akin("datasets", "upload", self.scratch / "rows.npy").strip()

    @contextlib.contextmanager
    def worker(self, ranks: int, transport: str = "vader") -> Iterator[Worker]:
        command = f"mpirun --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,{transport}".split()
        command += ["--mca", "btl_tcp_if_include", "lo", "--bind-to", "none", "-np", str(ranks)]
        command += [str(self.programs / "akin-worker"), "--server", self.address, "--threads", "1"]
        log = self.scratch / "worker.log"
        with log.open("w") as errors, subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=errors) as mpirun:
            while "Working for" not in log.read_text():
                if mpirun.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.05)
            children = Path(f"/proc/{mpirun.pid}/task/{mpirun.pid}/children").read_text()
            try:
                yield Worker(log, [int(child) for child in children.split()])
            finally:
                mpirun.send_signal(signal.SIGTERM)

    def cluster(self, dataset: str, clusters: int, flags: list[str]) -> Any:
        """The result, with the whole command's time as `seconds`."""
        started = time.perf_counter()
        result = json.loads(self.akin("cluster", dataset, "-k", clusters, "--scale", "none", "--json", *flags))
        return result | {"seconds": time.perf_counter() - started}


def compare(bench: Bench, dataset: str, flags: list[str], repeats: int) -> None:
    results: dict[int, list[Any]] = {1: [], 2: []}
    for ranks in [1, 2] * repeats:
        with bench.worker(ranks) as worker:
            results[ranks].append(result := bench.cluster(dataset, CLUSTERS, flags))
            print(f"{flags[1]}, {ranks} ranks: {result['compute_seconds']:.2f} s of {result['seconds']:.2f} s,"
                  f" {result['iterations']} iterations, objective {result['metrics']['objective']:.7g}")
            print(f"  {worker.stages()}")
    for key in ("compute_seconds", "seconds"):
        one, two = (statistics.median(result[key] for result in runs) for runs in results.values())
        print(f"{flags[1]}, median {key}: {one:.2f} and {two:.2f}, or {one / two:.2f}x")


def speed(bench: Bench) -> None:
    compare(bench, bench.upload(ROWS, COLUMNS), LLOYD, repeats=3)


def others(bench: Bench) -> None:
    dataset = bench.upload(ROWS, COLUMNS)
    for method in ("kmeans-search", "partial-merge"):
        compare(bench, dataset, ["--method", method], repeats=1)


def memory(bench: Bench) -> None:
    dataset = bench.upload(ROWS, COLUMNS)
    for ranks in (1, 2, 4):
        with bench.worker(ranks) as worker:
            idle = max(worker.peak_megabytes())
            bench.cluster(dataset, CLUSTERS, ["--method", "kmeans", "--max-iterations", "3"])
            print(f"{ranks} ranks: peaks of {[round(peak) for peak in worker.peak_megabytes()]} MB, {idle:.0f} idle")


def messages(bench: Bench) -> None:
    """On rows so few that an iteration is little but its exchange, what 2 ranks take beyond half the time of one."""
    for columns, clusters in ((2, 8), (COLUMNS, CLUSTERS)):
        dataset = bench.upload(8192, columns)
        np.save(start := bench.scratch / "start.npy", np.load(bench.scratch / "rows.npy")[:clusters])
        flags = ["--method", "kmeans", "--tolerance", "0", "--init", str(start), "--max-iterations"]
        costs = []
        for ranks, transport in ((1, "vader"), (2, "vader"), (2, "tcp")):
            with bench.worker(ranks, transport):
                runs = [[bench.cluster(dataset, clusters, [*flags, most]) for most in ("1", "300")] for _ in range(7)]
            costs.append(statistics.median(
                1e6 * (long["compute_seconds"] - short["compute_seconds"]) / (long["iterations"] - 1)
                for short, long in runs))
        print(f"sums of {8 * clusters * (columns + 2)} bytes: an exchange takes {costs[1] - costs[0] / 2:.0f} us"
              f" in shared memory and {costs[2] - costs[0] / 2:.0f} us over loopback TCP")


def main() -> None:
    programs = Path(sys.argv[1]).resolve()
    parts = {part.__name__: part for part in (speed, others, memory, messages)}
    with tempfile.TemporaryDirectory() as scratch:
        command = [str(programs / "akin-server"), "--data-dir", f"{scratch}/data", "--jobs", "0"]
        command += ["--listen", "127.0.0.1:0", "--ready-fd", "1", "--log-level", "warning"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout is not None
                bench = Bench(programs, Path(scratch), server.stdout.readline().split()[1])
                for name in sys.argv[2:] or parts:
                    parts[name](bench)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
