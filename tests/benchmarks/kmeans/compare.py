"""Times the sum-of-squares methods through the command line, beside scikit-learn.

Usage: compare.py AKIN PART [FOLDER], with OMP_NUM_THREADS=1 and OPENBLAS_NUM_THREADS=1. PART is one of lloyd, wide,
growth, memory and sweeps. The last reads shuttle.csv, bank.csv and gas.csv from FOLDER.
"""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from sklearn.cluster import KMeans
from sklearn.datasets import dump_svmlight_file

STARTERS = ["rows", "genetic", "particle-swarm", "ant-colony", "bee-colony", "cuckoo"]


class Bench:
    def __init__(self, akin: str, scratch: Path) -> None:
        self.akin = akin
        self.scratch = scratch

    def save(self, name: str, values: np.ndarray) -> Path:
        np.save(self.scratch / name, values)
        return self.scratch / name

    def cluster(self, file: Path, k: int, method: str, *flags: object, threads: int = 1) -> Any:
        words = [self.akin, "cluster", file, "-k", k, "--method", method, "--scale", "none", "--threads", threads]
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            words += ["--json", "--data-dir", folder, *flags]
            return json.loads(subprocess.run([str(word) for word in words], stdout=subprocess.PIPE, check=True).stdout)

    def server_bytes(self) -> int:
        """What the private server holds in memory now, apart from mapped files, which the system can drop."""
        found = subprocess.run(["pgrep", "-f", f"akin-server.*{self.scratch}"], capture_output=True, text=True)
        with contextlib.suppress(OSError, IndexError):
            status = Path(f"/proc/{found.stdout.split()[0]}/status").read_text()
            return 1024 * int(status.split("RssAnon:")[1].split()[0])
        return 0


def mixture(rows: int, columns: int, groups: int) -> np.ndarray:
    random = np.random.default_rng(0)
    values = random.standard_normal((rows, columns), dtype=np.float32)
    values += random.normal(0, 6 / columns**0.5, (groups, columns)).astype(np.float32)[np.arange(rows) % groups]
    return values


def fit(model: KMeans, values: Any) -> tuple[float, float]:
    started = time.process_time()
    model.fit(values)
    return time.process_time() - started, model.inertia_


def report(name: str, ours: Any, peer: tuple[float, float] | None = None) -> None:
    beside = f"; scikit-learn {peer[0]:.2f} s, {peer[1]:.6g}" if peer else ""
    print(f"{name}: {ours['compute_seconds']:.2f} s, {ours['metrics']['objective']:.6g}{beside}", flush=True)


def lloyd(bench: Bench) -> None:
    flags = ["--max-iterations", 10, "--tolerance", 0]
    values = mixture(50_000, 64, 500)
    file, start = bench.save("values.npy", values), bench.save("start.npy", values[:4096])
    peer = fit(KMeans(4096, init=values[:4096], max_iter=10, tol=0), values)
    for threads in (1, 2):
        ours = bench.cluster(file, 4096, "kmeans", "--init", start, *flags, threads=threads)
        report(f"50000 x 64, k = 4096, {threads} threads", ours, peer)
    words = np.random.default_rng(0).zipf(1.2, 50_000 * 60) % 20_000
    rows = np.arange(words.size) // 60
    text = scipy.sparse.csr_matrix((np.ones(words.size, np.float32), (rows, words))).sqrt()
    dump_svmlight_file(text, np.zeros(text.shape[0]), str(bench.scratch / "text.svm"))
    ours = bench.cluster(bench.scratch / "text.svm", 64, "kmeans", *flags)
    report("sparse 50000 x 20000, k = 64", ours, fit(KMeans(64, max_iter=10, tol=0, random_state=0), text))


def wide(bench: Bench) -> None:
    values = mixture(2500, 768, 1000)
    ours = bench.cluster(bench.save("values.npy", values), 1000, "kmeans-search")
    report("2500 x 768, k = 1000", ours, fit(KMeans(1000, n_init=10, random_state=0), values))


def growth(bench: Bench) -> None:
    for rows in (1_000_000, 10_000_000):
        file = bench.save("values.npy", mixture(rows, 8, 24))
        report(f"{rows} rows, kmeans", bench.cluster(file, 24, "kmeans", "--max-iterations", 20, "--tolerance", 0))
        for method in ("kmeans-search", "partial-merge"):
            report(f"{rows} rows, {method}", bench.cluster(file, 24, method))


def memory(bench: Bench) -> None:
    file = bench.save("values.npy", mixture(1_000_000, 128, 10))
    peak = 0
    with ThreadPoolExecutor() as pool:
        job = pool.submit(bench.cluster, file, 10, "partial-merge")
        while not job.done():
            peak = max(peak, bench.server_bytes())
            time.sleep(0.03)
    report(f"{file.stat().st_size} bytes with at most {peak} in memory", job.result())


def sweeps(bench: Bench) -> None:
    for name in ("shuttle", "bank", "gas"):
        values = np.loadtxt(Path(sys.argv[3]) / f"{name}.csv", delimiter=",", skiprows=1)
        file, peer = bench.save("values.npy", values), fit(KMeans(24, n_init=10, random_state=0), values)
        for starter in STARTERS:
            ours = bench.cluster(file, 24, "dc-incremental", "--option", f"starter={starter}")
            report(f"{name}, {starter}", ours, peer)
            print("  ", *(f"{step['objective']:.4e}" for step in ours["sweep"][1::2]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        parts = {part.__name__: part for part in (lloyd, wide, growth, memory, sweeps)}
        parts[sys.argv[2]](Bench(sys.argv[1], Path(scratch)))
