"""Times uploads to a real server beside pandas.read_csv, and beside a plain write of the same bytes to disk."""

import argparse
import io
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

COLUMNS = 64
CSV_FORMATS = {"six-decimals": "%.6f", "full-precision": "%.17g", "integers": "%d"}


def write_input(folder: Path, case: str, size: int) -> Path:
    random = np.random.default_rng(0)
    if case == "npy":
        np.save(folder / "input.npy", random.standard_normal((size // (4 * COLUMNS), COLUMNS), dtype=np.float32))
        return folder / "input.npy"
    values = random.standard_normal((8000, COLUMNS)) * 3
    block = io.BytesIO()
    np.savetxt(block, abs(values) * 30 if case == "integers" else values, fmt=CSV_FORMATS[case], delimiter=",")
    with (folder / "input.csv").open("wb") as file:
        file.write(",".join(f"x{i}" for i in range(COLUMNS)).encode() + b"\n")
        while file.tell() < size:
            file.write(block.getbuffer())
    return folder / "input.csv"


@contextmanager
def running_server(build: Path, data: Path) -> Iterator[tuple[str, int]]:
    command = [build / "bin/akin-server", "--data-dir", data, "--listen", "127.0.0.1:0", "--ready-fd", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().split()[1], server.pid
        finally:
            server.terminate()


def peak_megabytes(pid: int) -> int:
    peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    assert peak
    return int(peak[1]) // 1024


def copy_to_disk(source: Path) -> None:
    with source.open("rb") as original, tempfile.TemporaryFile(dir=source.parent) as copy:
        while piece := original.read(1 << 20):
            copy.write(piece)
        os.fsync(copy.fileno())


def seconds_of(work: Callable[[Path], object], file: Path) -> float:
    start = time.perf_counter()
    work(file)
    return time.perf_counter() - start


def compare(build: Path, folder: Path, case: str, size: int, repeats: int) -> None:
    file = write_input(folder, case, size)
    os.sync()
    peer_name, peer = ("a copy with fsync", copy_to_disk) if case == "npy" else ("pandas.read_csv", pd.read_csv)
    ours, theirs = [], []
    with running_server(build, folder / "data") as (address, pid):
        idle = peak_megabytes(pid)
        for _ in range(repeats):
            seconds, stored = subprocess.check_output([build / "tests/bin/upload_benchmark", address, file]).split()
            ours.append(float(seconds))
            theirs.append(seconds_of(peer, file))
        akin, other = statistics.median(ours), statistics.median(theirs)
        print(
            f"{case}: upload {akin:.2f} s ({file.stat().st_size / akin / 1e6:.0f} MB/s), {peer_name} {other:.2f} s, "
            f"ratio {akin / other:.2f}; {int(stored) / 1e6:.0f} MB stored; "
            f"server memory {idle} MB idle, {peak_megabytes(pid)} MB at its peak",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="after `scripts/build akin-server upload_benchmark`")
    parser.add_argument("--cases", nargs="+", default=[*CSV_FORMATS, "npy"], choices=[*CSV_FORMATS, "npy"])
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    for case in arguments.cases:
        with tempfile.TemporaryDirectory() as folder:
            compare(arguments.build, Path(folder), case, arguments.megabytes * 10**6, arguments.repeats)


if __name__ == "__main__":
    main()
