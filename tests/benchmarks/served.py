"""A server of a benchmark's own, and `akin` against it."""

import csv
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BINARIES = Path(__file__).resolve().parents[2] / "build" / "bin"


@dataclass
class Outcome:
    labels: list[int]
    result: dict[str, Any]
    cpu_seconds: float  # The server's: features, method and description.


@dataclass
class Service:
    address: str
    url: str
    process_id: int
    scratch: Path

    def run(self, *words: object) -> str:
        command = [str(word) for word in (BINARIES / "akin", *words, "--server", self.address)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"{' '.join(command)}: {done.stderr}")
        return done.stdout

    def upload(self, file: Path, *flags: object) -> str:
        return self.run("datasets", "upload", file, *flags).strip()

    def cluster(self, dataset: str, k: int, method: str, seed: int, *flags: object) -> Outcome:
        """`method` is a name, and then any options: dis-kmeans:kernel=mix:landmarks=200."""
        name, *options = method.split(":")
        out = self.scratch / "clusters.csv"
        flags += tuple(f"--option={option}" for option in options)
        before = self.cpu_seconds()
        text = self.run("cluster", dataset, "-k", k, "--method", name, "--seed", seed, "--json", "--out", out, *flags)
        with out.open() as lines:
            labels = [int(row["cluster"]) for row in csv.DictReader(lines)]
        return Outcome(labels, json.loads(text), self.cpu_seconds() - before)

    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.process_id}/stat").read_text().split()[13:15]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@contextmanager
def serve() -> Iterator[Service]:
    with tempfile.TemporaryDirectory() as scratch:
        flags = ["--data-dir", f"{scratch}/data", "--listen", "127.0.0.1:0", "--http-listen", "127.0.0.1:0"]
        command = [str(BINARIES / "akin-server"), *flags, "--ready-fd", "1"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
            try:
                assert server.stdout
                state, _, detail = server.stdout.readline().strip().partition(" ")
                if state != "ready":
                    raise RuntimeError(f"akin-server did not start: {detail}")
                address, url = detail.split()
                yield Service(address, url, server.pid, Path(scratch))
            finally:
                server.terminate()


def print_row(cells: Sequence[str], header: bool = False) -> None:
    """Prints a line of a Markdown table."""
    print("|", " | ".join(cells), "|", flush=True)
    if header:
        print_row(["---"] * len(cells))


def short(value: float, digits: int = 2) -> str:
    return f"{value:.{digits}f}".replace("0.", ".", 1) if abs(value) < 1 else f"{value:.{digits}f}"
