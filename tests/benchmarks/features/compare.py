"""Measures Akin's features and metrics beside scikit-learn. Run it on one core, with OMP_NUM_THREADS=1."""

import argparse
import json
import subprocess
import tempfile
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score, silhouette_score
from sklearn.preprocessing import normalize

SCALES = {"auto": 0, "none": 1, "standard": 2}
LARGE_SHAPES = [(1_000_000, 8), (200_000, 128), (50_000, 768)]


@dataclass
class Outcome:
    values: np.ndarray
    seconds: list[float]
    note: str


def akin(program: Path, task: str, data: np.ndarray | list[str], number: int = 0) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "in"), Path(folder, "out")
        if isinstance(data, list):
            source.write_text("".join(" ".join(text.split()) + "\n" for text in data))
        else:
            source.write_bytes(np.array(data.shape, np.int64).tobytes() + data.astype(float).tobytes())
        done = subprocess.run([program, task, source, result, str(number)], check=True, capture_output=True, text=True)
        values = np.fromfile(result, offset=16).reshape(np.fromfile(result, np.int64, 2))
    return Outcome(values, [float(line) for line in done.stdout.split()], done.stderr.strip())


def race(name: str, ours: Outcome, peer: Callable[[], object], remark: str = "") -> None:
    theirs = min(timeit.repeat(peer, timer=time.process_time, number=1, repeat=3))
    print(f"{name}: {ours.seconds[0]:.4f} s against {theirs:.3f} s, {theirs / ours.seconds[0]:.1f}x {remark}")


def read_texts(file: Path) -> tuple[list[str], list[str]]:
    records = [json.loads(line) for line in file.open()]
    return [record["text"] for record in records], [record["label"] for record in records]


def vectorizer() -> TfidfVectorizer:
    return TfidfVectorizer(sublinear_tf=True, stop_words="english", min_df=2)


def lsa(weights: object) -> np.ndarray:
    return normalize(TruncatedSVD(100, random_state=0).fit_transform(weights))


def blobs(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    points, labels = datasets.make_blobs(rows, columns, centers=10, center_box=(-2, 2), random_state=0)
    return points.astype(np.float32), labels


def text(program: Path, files: list[Path]) -> None:
    for file in files:
        texts, _ = read_texts(file)
        race(f"{file.stem} TF-IDF", akin(program, "tfidf", texts), lambda: vectorizer().fit_transform(texts))
        reduced = akin(program, "tfidf", texts, 100)
        race(f"{file.stem} with SVD", reduced, lambda: lsa(vectorizer().fit_transform(texts)))
        print(f"{file.stem} one new text: {akin(program, 'one-text', texts).seconds[0]:.4f} ms")


def quality(program: Path, files: list[Path]) -> None:
    for file in files:
        if file.suffix == ".svm":
            counts, labels = datasets.load_svmlight_file(str(file))
            counts.indices, counts.indptr = counts.indices.astype(np.int32), counts.indptr.astype(np.int32)
            entries = counts.tocoo()
            ours = {"akin": akin(program, "counts", np.c_[entries.row, entries.col, entries.data], 100)}
            weights = TfidfTransformer().fit_transform(counts)
        else:
            texts, labels = read_texts(file)
            ours = {"akin": akin(program, "tfidf", texts, 100), "embeddings": akin(program, "embeddings", texts, 100)}
            weights = vectorizer().fit_transform(texts)
        scores = []
        for name, points in ({name: outcome.values for name, outcome in ours.items()} | {"peer": lsa(weights)}).items():
            found = [KMeans(len(set(labels)), n_init=10, random_state=seed).fit_predict(points) for seed in range(3)]
            nmi = np.mean([normalized_mutual_info_score(labels, clusters) for clusters in found])
            scores.append(f"{name} {nmi:.3f}" + (f" ({ours[name].seconds[0]:.2f} s)" if name in ours else ""))
        print(f"{file.stem} NMI: {', '.join(scores)}")


def imputation(program: Path, _: list[Path]) -> None:
    for name, table in ("wine", datasets.load_wine().data), ("breast_cancer", datasets.load_breast_cancer().data):
        errors = []
        for seed in range(20):
            gaps = np.random.default_rng(seed).random(table.shape) < 0.1
            blanked = np.where(gaps, np.nan, table)
            shifted = akin(program, "scale", blanked, SCALES["none"]).values
            filled = shifted + np.nanmedian(blanked - shifted, axis=0)
            misses = [(guess - table) / table.std(axis=0) for guess in (filled, np.nanmean(blanked, axis=0))]
            errors.append([np.sqrt(np.mean(miss[gaps] ** 2)) for miss in misses])
        ours, means = np.mean(errors, axis=0)
        print(f"{name}: RMSE {ours:.3f} against {means:.3f} for column means, {1 - ours / means:.1%} less")


def scaling(program: Path, _: list[Path]) -> None:
    for shape in LARGE_SHAPES:
        points, _ = blobs(*shape)
        for name, scale in SCALES.items():
            print(f"{shape} {name}: {akin(program, 'scale', points, scale).seconds[0] * 1e3:.1f} ms")


def pca(program: Path, files: list[Path]) -> None:
    for file in files:
        points = np.load(file).astype(np.float32)
        ours = akin(program, "pca", points, 50)
        share = ours.values.sum() / PCA(50, svd_solver="full").fit_transform(points).var(axis=0).sum()
        race(file.stem, ours, lambda: PCA(50).fit_transform(points), f"with {share:.2%} of the exact variance")


def silhouette(program: Path, _: list[Path]) -> None:
    for shape in (20_000, 8), (10_000, 128), (5_000, 768):
        points, labels = blobs(*shape)
        ours = akin(program, "silhouette", np.c_[points, labels])
        exact = silhouette_score(points, labels)
        sampled = akin(program, "report", np.c_[points, labels]).values.item()
        remark = f"off by {abs(ours.values.item() - exact):.0e}, or {abs(sampled - exact):.0e} if sampled"
        race(str(shape), ours, lambda: silhouette_score(points, labels), remark)


def report(program: Path, _: list[Path]) -> None:
    for shape in LARGE_SHAPES:
        seconds = akin(program, "report", np.column_stack(blobs(*shape))).seconds
        print(f"{shape}: silhouette, compactness, description in {[round(part * 1e3) for part in seconds]} ms")


def main() -> None:
    tasks = {task.__name__: task for task in (text, quality, imputation, scaling, pca, silhouette, report)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("files", nargs="*", type=Path, help=".jsonl for text, .jsonl or .svm for quality, .npy for pca")
    parser.add_argument("--program", type=Path, default=Path("build/tests/bin/features_benchmark"))
    options = parser.parse_args()
    tasks[options.task](options.program, options.files)


if __name__ == "__main__":
    main()
