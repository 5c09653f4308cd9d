"""Sets each method's estimate of memory beside its peak.

Usage: job_memory.py [METHOD...]
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from ..served import Service, print_row, serve

METHODS = ["auto", "kmeans", "dc-incremental", "partial-merge", "minkowski", "consensus", "lda-kmeans", "weighted-hubs"]
SHAPES = [(1_000_000, 8), (200_000, 128), (2_000, 10_000)]
CLUSTERS = 10


def write_inputs(folder: Path) -> list[Path]:
    random = np.random.default_rng(0)
    files = []
    for rows, columns in SHAPES:
        centers = random.normal(0, 8 / columns**0.5, (CLUSTERS, columns)).astype(np.float32)
        files.append(folder / f"{rows}x{columns}.npy")
        np.save(files[-1], random.standard_normal((rows, columns), dtype=np.float32) + centers[np.arange(rows) % 10])
    words = (random.zipf(1.2, (30_000, 100)) + 50 * (np.arange(30_000) % CLUSTERS)[:, None]) % 30_000
    files.append(folder / "30000-texts.csv")
    files[-1].write_text("text\n" + "".join(" ".join(f"word{word}" for word in row) + "\n" for row in words))
    return files


def mebibytes_held(service: Service) -> float:
    return int(Path(f"/proc/{service.process_id}/status").read_text().split("RssAnon:")[1].split()[0]) / 1024


def measure(service: Service, dataset: str, method: str) -> str:
    before = peak = mebibytes_held(service)
    with ThreadPoolExecutor() as pool:
        job = pool.submit(service.run, "cluster", dataset, "-k", CLUSTERS, "--method", method, "--keep")
        while not job.done():
            peak = max(peak, mebibytes_held(service))
            time.sleep(0.005)
    job.result()
    last = json.loads(service.run("jobs", "list", "--json").splitlines()[-1])
    return f"{peak - before:.0f} / {int(last['estimated_memory_bytes']) / 2**20:.0f}"


def main() -> None:
    with serve() as service:
        files = write_inputs(service.scratch)
        datasets = [service.upload(file) for file in files]
        print_row(["Peak / estimate, MiB", *(file.stem for file in files)], header=True)
        for method in sys.argv[1:] or METHODS:
            print_row([method, *(measure(service, dataset, method) for dataset in datasets)])


if __name__ == "__main__":
    main()
