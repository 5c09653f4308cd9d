"""Prints the tables of docs/deep.md that need rows to be held out or appended."""

import argparse
import csv
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import normalized_mutual_info_score, precision_recall_fscore_support

from ..high_dimensional.compare import true_labels
from ..served import Service, print_row, serve, short

# Of the 80% that they are given, the networks hold out a quarter.
NETWORKS = {"`deep`": "deep:validation=0.25", "Fuzzy alone": "deep:validation=0.25:locality=0"}
SCORES = ["Precision", "Recall", "F", "Accuracy"]


class Labelled:
    """A labelled file, whose rows can be uploaded in parts."""

    def __init__(self, file: Path, service: Service) -> None:
        self.file = file
        self.service = service
        self.truth = np.unique(true_labels(file), return_inverse=True)[1]
        self.k = int(self.truth.max()) + 1

    def write(self, rows: np.ndarray) -> Path:
        part = self.service.scratch / f"part{self.file.suffix}"
        if self.file.suffix == ".npy":
            np.save(part, np.load(self.file)[rows])
        else:
            lines = self.file.read_text().rstrip("\n").split("\n")
            header = [lines.pop(0)] if self.file.suffix == ".csv" else []
            part.write_text("\n".join([*header, *(lines[row] for row in rows), ""]))
        return part

    def upload(self, rows: np.ndarray) -> str:
        return self.service.upload(self.write(rows), *([] if self.file.suffix == ".npy" else ["--label", "label"]))

    def split(self, seed: int) -> tuple[np.ndarray, np.ndarray]:
        order = np.random.default_rng(seed).permutation(len(self.truth))
        return order[: len(order) * 4 // 5], order[len(order) * 4 // 5:]

    def arrivals(self, rows: np.ndarray, classes: list[int]) -> Iterator[np.ndarray]:
        """Each part brings the classes below the next number, less a tenth of them that waits for the next part."""
        for count in classes:
            due = rows[self.truth[rows] < count]
            part = due if count == classes[-1] else due[: len(due) * 9 // 10]
            rows = rows[~np.isin(rows, part)]
            yield part

    def score(self, result: str, seen: np.ndarray, clusters: list[int], test: np.ndarray) -> list[float]:
        """Clusters are matched one to one with classes on the rows that were seen. Scores are means over classes."""
        lines = self.service.run("predict", result, self.write(test)).splitlines()
        placed = [int(row["cluster"]) for row in csv.DictReader(lines)]
        counts = np.zeros((max(clusters + placed) + 1, self.k))
        np.add.at(counts, (clusters, self.truth[seen]), 1)
        matched = np.full(len(counts), -1)
        ids, classes = linear_sum_assignment(counts, maximize=True)
        matched[ids] = classes
        truth, guess = self.truth[test], matched[placed]
        means = precision_recall_fscore_support(truth, guess, labels=np.unique(truth), average="macro", zero_division=0)
        return [*means[:3], float(np.mean(truth == guess))]


def update(service: Service, earlier: dict[str, Any], part: Path, seed: int, *flags: object) -> tuple[Any, list[int]]:
    service.run("datasets", "append", earlier["dataset"], part)
    out = service.scratch / "updated.csv"
    words = ["--update", earlier["name"], "--seed", seed, "--keep", "--json", "--out", out, *flags]
    result = json.loads(service.run("cluster", earlier["dataset"], *words))
    with out.open() as lines:
        return result, [int(row["cluster"]) for row in csv.DictReader(lines)]


def held_out(data: Labelled, seeds: range) -> None:
    for name, method in {**NETWORKS, "`consensus`": "consensus"}.items():
        scores = []
        for seed in seeds:
            seen, test = data.split(seed)
            found = data.service.cluster(data.upload(seen), data.k, method, seed, "--keep")
            scores.append(data.score(found.result["name"], seen, found.labels, test))
        print_row([f"`{data.file.stem}`", name, *map(short, np.mean(scores, axis=0))])


def stream(data: Labelled, seeds: range) -> None:
    classes = [data.k - 4, data.k - 2, data.k]
    for name, method in NETWORKS.items():
        for told in (True, False):
            scores, counts = [], []
            for seed in seeds:
                seen, test = data.split(seed)
                parts = list(data.arrivals(seen, classes))
                result = data.service.cluster(data.upload(parts[0]), classes[0], method, seed, "--keep").result
                for part, k in zip(parts[1:], classes[1:], strict=True):
                    flags = ["--option=validation=0.25", *(["-k", k] if told else [])]
                    result, clusters = update(data.service, result, data.write(part), seed, *flags)
                scores.append(data.score(result["name"], np.concatenate(parts), clusters, test))
                counts.append(result["cluster_count"])
            label = f"{name}, " + ("k given" if told else f"k found ({min(counts)} to {max(counts)})")
            print_row([f"`{data.file.stem}` as a stream", label, *map(short, np.mean(scores, axis=0))])


def new_classes(data: Labelled, seeds: range) -> None:
    for seed in seeds:
        old, new = data.arrivals(np.random.default_rng(seed).permutation(len(data.truth)), [data.k - 2, data.k])
        truth = data.truth[np.concatenate([old, new])]
        first = data.service.cluster(data.upload(old), data.k - 2, "deep", seed, "--keep", "--threads", 1)
        result, clusters = update(data.service, first.result, data.write(new), seed, "--threads", 1)
        afresh = data.service.cluster(result["dataset"], data.k, "deep", seed, "--threads", 1)
        found = np.array(clusters)
        by_class = [np.bincount(found[truth == label], minlength=data.k) for label in (data.k - 2, data.k - 1)]
        shares = [counts[data.k - 2:].max() / counts.sum() for counts in by_class]
        print_row([
            f"`{data.file.stem}`", str(seed), str(result["cluster_count"] - (data.k - 2)),
            ", ".join(map(short, shares)), short(np.mean(found[: len(old)] == first.labels), 3),
            *(short(normalized_mutual_info_score(truth, labels), 3) for labels in (clusters, afresh.labels)),
            *(f"{one['compute_seconds']:.2f} s" for one in (result, afresh.result)),
        ])


def main() -> None:
    update_columns = ["Seed", "Opened", "Recall", "Kept", "NMI", "Afresh", "Time", "Afresh"]
    tasks = {
        "held-out": (held_out, ["Method", *SCORES]),
        "stream": (stream, ["Method", *SCORES]),
        "update": (new_classes, update_columns),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("files", nargs="+", type=Path, help="as for high_dimensional/compare.py")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    measure, columns = tasks[options.task]
    with serve() as service:
        print_row(["Data", *columns], header=True)
        for file in options.files:
            measure(Labelled(file, service), range(options.seeds))


if __name__ == "__main__":
    main()
