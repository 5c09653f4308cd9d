"""Cancels each method at several moments, and prints the most processor time that the server spent afterwards.

Usage: cancellation.py [METHOD...]
"""

import signal
import subprocess
import sys
import time

import numpy as np
from ..served import BINARIES, Service, print_row, serve

METHODS = ["auto", "kmeans", "dc-incremental", "partial-merge", "minkowski", "spectral", "consensus", "lda-kmeans"]
METHODS += ["dca", "dis-kmeans", "weighted-hubs", "deep"]
CPU_SECONDS_BEFORE = [0.3, 1.2, 3]


def seconds_after_cancel(service: Service, dataset: str, method: str, before: float) -> float:
    started = service.cpu_seconds()
    words = [str(BINARIES / "akin"), "cluster", dataset, "-k", "40", "--method", method, "--server", service.address]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as command:
        while service.cpu_seconds() < started + before and command.poll() is None:
            time.sleep(0.01)
        cancelled = last = service.cpu_seconds()
        command.send_signal(signal.SIGINT)
    while True:
        time.sleep(0.5)
        if (now := service.cpu_seconds()) == last:
            return last - cancelled
        last = now


def main() -> None:
    with serve() as service:
        np.save(service.scratch / "rows.npy", np.random.default_rng(0).standard_normal((1_000_000, 96), np.float32))
        dataset = service.upload(service.scratch / "rows.npy")
        print_row(["Method", *(f"After {before} s" for before in CPU_SECONDS_BEFORE)], header=True)
        for method in sys.argv[1:] or METHODS:
            spent = [seconds_after_cancel(service, dataset, method, before) for before in CPU_SECONDS_BEFORE]
            print_row([method, *(f"{seconds:.2f}" for seconds in spent)])


if __name__ == "__main__":
    main()
