"""Prints each method's NMI on each labelled set in a folder, as the table of docs/high-dimensional.md."""

import argparse
import csv
import json
from pathlib import Path
from statistics import mean

from ..served import print_row, serve, short
from sklearn.metrics import normalized_mutual_info_score

SUFFIXES = {".csv", ".jsonl", ".npy", ".svm"}


def true_labels(file: Path) -> list[str]:
    if file.suffix == ".npy":
        return file.with_suffix(".labels.txt").read_text().split()
    with file.open() as lines:
        if file.suffix == ".csv":
            return [row["label"] for row in csv.DictReader(lines)]
        return [str(json.loads(line)["label"]) if file.suffix == ".jsonl" else line.split()[0] for line in lines]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="CSV, JSON Lines and svmlight with a label; X.npy with X.labels.txt")
    parser.add_argument("methods", nargs="+", help="such as kmeans or dis-kmeans:kernel=mix")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--only", help="names of sets, separated by commas")
    options = parser.parse_args()
    files = [file for file in sorted(options.folder.iterdir()) if file.suffix in SUFFIXES]
    files = [file for file in files if not options.only or file.stem in options.only.split(",")]

    with serve() as service:
        sets = [
            (service.upload(file, *([] if file.suffix == ".npy" else ["--label", "label"])), true_labels(file))
            for file in files
        ]
        print_row(["Method", *(file.stem for file in files), "Mean", "CPU s"], header=True)
        for method in options.methods:
            scores, seconds = [], 0.0
            for dataset, truth in sets:
                runs = [service.cluster(dataset, len(set(truth)), method, seed) for seed in range(options.seeds)]
                scores.append(mean(normalized_mutual_info_score(truth, run.labels) for run in runs))
                seconds += mean(run.cpu_seconds for run in runs)
            print_row([f"`{method}`", *map(short, scores), short(mean(scores), 3), f"{seconds:.1f}"])


if __name__ == "__main__":
    main()
