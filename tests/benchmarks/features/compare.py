"""Measures how good Akin's features are, beside scikit-learn's."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score
from sklearn.preprocessing import normalize


def akin(program: Path, task: str, data: np.ndarray | list[str]) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "in"), Path(folder, "out")
        if isinstance(data, list):
            source.write_text("".join(" ".join(text.split()) + "\n" for text in data))
        else:
            source.write_bytes(np.array(data.shape, np.int64).tobytes() + data.astype(float).tobytes())
        subprocess.run([program, task, source, result], check=True)
        return np.fromfile(result, offset=16).reshape(np.fromfile(result, np.int64, 2))


def read_texts(file: Path) -> tuple[list[str], list[str]]:
    records = [json.loads(line) for line in file.open()]
    return [record["text"] for record in records], [record["label"] for record in records]


def vectorizer() -> TfidfVectorizer:
    return TfidfVectorizer(sublinear_tf=True, stop_words="english", min_df=2)


def lsa(weights: object) -> np.ndarray:
    return normalize(TruncatedSVD(100, random_state=0).fit_transform(weights))


def quality(program: Path, files: list[Path]) -> None:
    for file in files:
        if file.suffix == ".svm":
            counts, labels = datasets.load_svmlight_file(str(file))
            counts.indices, counts.indptr = counts.indices.astype(np.int32), counts.indptr.astype(np.int32)
            entries = counts.tocoo()
            ours = {"akin": akin(program, "counts", np.c_[entries.row, entries.col, entries.data])}
            weights = TfidfTransformer().fit_transform(counts)
        else:
            texts, labels = read_texts(file)
            ours = {"akin": akin(program, "tfidf", texts), "embeddings": akin(program, "embeddings", texts)}
            weights = vectorizer().fit_transform(texts)
        scores = []
        for name, points in (ours | {"peer": lsa(weights)}).items():
            found = [KMeans(len(set(labels)), n_init=10, random_state=seed).fit_predict(points) for seed in range(3)]
            nmi = np.mean([normalized_mutual_info_score(labels, clusters) for clusters in found])
            scores.append(f"{name} {nmi:.3f}")
        print(f"{file.stem} NMI: {', '.join(scores)}")


def imputation(program: Path, _: list[Path]) -> None:
    for name, table in ("wine", datasets.load_wine().data), ("breast_cancer", datasets.load_breast_cancer().data):
        errors = []
        for seed in range(20):
            gaps = np.random.default_rng(seed).random(table.shape) < 0.1
            blanked = np.where(gaps, np.nan, table)
            shifted = akin(program, "fill", blanked)
            filled = shifted + np.nanmedian(blanked - shifted, axis=0)
            misses = [(guess - table) / table.std(axis=0) for guess in (filled, np.nanmean(blanked, axis=0))]
            errors.append([np.sqrt(np.mean(miss[gaps] ** 2)) for miss in misses])
        ours, means = np.mean(errors, axis=0)
        print(f"{name}: RMSE {ours:.3f} against {means:.3f} for column means, {1 - ours / means:.1%} less")


def main() -> None:
    tasks = {task.__name__: task for task in (quality, imputation)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("files", nargs="*", type=Path, help=".jsonl or .svm, for quality")
    parser.add_argument("--program", type=Path, default=Path("build/tests/bin/features_benchmark"))
    options = parser.parse_args()
    tasks[options.task](options.program, options.files)


if __name__ == "__main__":
    main()
