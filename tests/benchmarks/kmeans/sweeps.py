"""Prints dc-incremental's objective at each even k up to 24, with each starter, on each of the CSV files named."""

import sys
from pathlib import Path

from ..served import serve

STARTERS = ["rows", "genetic", "particle-swarm", "ant-colony", "bee-colony", "cuckoo"]

with serve() as service:
    for file in map(Path, sys.argv[1:]):
        dataset = service.upload(file)
        for starter in STARTERS:
            method = f"dc-incremental:starter={starter}"
            result = service.cluster(dataset, 24, method, 0, "--scale=none", "--threads=1").result
            print(f"{file.stem}, {starter}: {result['compute_seconds']:.1f} s")
            print("  ", *(f"{step['objective']:.4e}" for step in result["sweep"][1::2]), flush=True)
