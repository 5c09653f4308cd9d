"""Compares weighted-hubs with k-means on 500 texts, over neighbor counts and as noise rows are added."""

import argparse
import json
import random
from pathlib import Path
from statistics import mean

from ..served import Service, print_row, serve, short
from sklearn.metrics import normalized_mutual_info_score

TEXTS = 500
NEIGHBORS = [2, 5, 10, 20, 50]
NOISE_ROWS = [0, 50, 125, 250, 500]


def upload_sample(service: Service, records: list[dict[str, str]], noise: int, seed: int) -> tuple[str, list[str]]:
    """A noise row is as long as some text, and its words are drawn from all of them."""
    chance = random.Random(seed)
    sample = chance.sample(records, TEXTS)
    texts = [record["text"] for record in sample]
    words = " ".join(texts).split()
    texts += [" ".join(chance.choices(words, k=len(chance.choice(texts).split()))) for _ in range(noise)]
    file = service.scratch / "texts.jsonl"
    file.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return service.upload(file), [record["label"] for record in sample]


def measure(service: Service, samples: list[tuple[str, list[str]]], method: str, dimensions: int) -> str:
    """NMI on the real texts / silhouette of all rows."""
    scores, silhouettes = [], []
    for seed, (dataset, truth) in enumerate(samples):
        run = service.cluster(dataset, len(set(truth)), method, seed, "--text-dimensions", dimensions)
        scores.append(normalized_mutual_info_score(truth, run.labels[:TEXTS]))
        silhouettes.append(run.result["metrics"]["silhouette"])
    return f"{short(mean(scores))} / {short(mean(silhouettes), 3)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path, help="JSON Lines with text and label")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--text-dimensions", type=int, default=100)
    options = parser.parse_args()
    with options.texts.open() as lines:
        records = [json.loads(line) for line in lines]

    methods = ["kmeans", "kmeans:restarts=10", *(f"weighted-hubs:neighbors={count}" for count in NEIGHBORS)]
    with serve() as service:
        levels = [[upload_sample(service, records, rows, seed) for seed in range(options.seeds)] for rows in NOISE_ROWS]
        print_row(["Noise rows", *map(str, NOISE_ROWS)], header=True)
        for method in methods:
            print_row([f"`{method}`", *(measure(service, level, method, options.text_dimensions) for level in levels)])


if __name__ == "__main__":
    main()
