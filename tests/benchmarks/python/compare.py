"""Times the Python package beside the command line. It needs both, and akin-server, installed or on the paths."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse

import akin

REPEATS = 3


def report(title, function):
    seconds = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        function()
        seconds.append(time.perf_counter() - start)
    print(f"  {title:<44}{statistics.median(seconds):7.3f} s", flush=True)


def run(*command):
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def compare_jobs(client, folder, rows, columns, k):
    random = np.random.default_rng(0)
    points = random.standard_normal((rows, columns), np.float32)
    points += 5 * random.standard_normal((k, columns), np.float32)[random.integers(k, size=rows)]
    np.save(folder / "points.npy", points)
    print(f"kmeans, {rows} x {columns}, k = {k}: from the rows to the labels")
    report("akin cluster points.npy --out", lambda: run(
        "akin", "cluster", folder / "points.npy", f"-k{k}", "--method=kmeans", f"--out={folder}/out.csv",
        f"--data-dir={folder}"))
    report("client.cluster(array)", lambda: client.cluster(points, k, method="kmeans"))
    report("the same in a new interpreter", lambda: run(sys.executable, "-c", f"""
import akin
akin.connect(data_dir="{folder}").cluster("{folder}/points.npy", {k}, method="kmeans")"""))
    return points


def compare_uploads(client, folder, points):
    def upload_file(name):
        report(f"akin datasets upload {name}",
               lambda: run("akin", "datasets", "upload", folder / name, f"--data-dir={folder}"))

    print(f"Uploads: {points.nbytes // 10**6} MB dense; a table of 200,000 x 21; 5 million sparse entries")
    upload_file("points.npy")
    report("client.upload(array)", lambda: client.upload(points))

    frame = pd.DataFrame(points[:200_000, :20].astype(float)).add_prefix("x")
    frame["kind"] = np.where(frame.x0 > 0, "high", "low")
    report("frame.to_csv", lambda: frame.to_csv(folder / "table.csv", index=False))
    upload_file("table.csv")
    report("client.upload(frame)", lambda: client.upload(frame))

    columns = np.arange(50) * 1000 + np.random.default_rng(0).integers(1000, size=(100_000, 50))
    matrix = scipy.sparse.csr_matrix((points.ravel()[:columns.size], columns.ravel(), np.arange(100_001) * 50))
    report("client.upload(sparse)", lambda: client.upload(matrix))


with tempfile.TemporaryDirectory() as name, akin.connect(data_dir=name) as connected:
    compare_jobs(connected, Path(name), 150, 4, 3)
    compare_uploads(connected, Path(name), compare_jobs(connected, Path(name), 1_000_000, 64, 10))
