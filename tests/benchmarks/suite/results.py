"""Metrics, exports, predictions and layouts."""

import io
import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv
from akin.v1 import layout_pb2, result_pb2
from scipy.optimize import linear_sum_assignment
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

from . import inputs
from .case import Case, Sample, Trial
from .describing import describe
from .layouts import compiled_umap

K = inputs.GROUPS


def scores(name: str, recipe: inputs.Recipe, k: int, score: Callable[[Any, np.ndarray, Path], object]) -> Case:
    """The job makes one pass from given centers, so that its time is mostly that of the metrics."""

    def prepare(sample: Sample) -> Trial:
        rows = np.asarray(sample.data.drop(columns="label") if isinstance(sample.data, pd.DataFrame) else sample.data)
        start = rows[:min(k, sample.rows // 4)]
        centers = sample.store(start, "rows.npy")
        job = sample.job("kmeans", k, dict(scale="SCALE_NONE"), max_iterations=1, initial_centers=centers)
        model = KMeans(len(start), init=start, max_iter=1, tol=0)
        peers = {"scikit-learn": lambda: score(sample.data, model.fit_predict(rows), sample.folder)}
        return Trial("cluster", lambda: (job,), peers)

    return Case(name, recipe, prepare)


def agreement(table: pd.DataFrame, labels: np.ndarray, folder: Path) -> None:
    for measure in metrics.adjusted_rand_score, metrics.normalized_mutual_info_score, metrics.pair_confusion_matrix:
        measure(table.label, labels)
    linear_sum_assignment(metrics.cluster.contingency_matrix(table.label, labels), maximize=True)
    describe(table.drop(columns="label").to_numpy(), labels, folder)


def hubness(sample: Sample) -> Trial:
    return Trial("hubness", lambda: (sample.dataset.name,), {"Faiss": lambda: faiss.knn(sample.data, sample.data, 11)})


def layout(sample: Sample) -> Trial:
    seeds = itertools.count()  # The server remembers a layout.
    requests = (layout_pb2.StreamLayoutRequest(source=sample.dataset.name, seed=seed) for seed in seeds)
    peers = {"umap-learn": lambda: compiled_umap()(sample.data)}
    return Trial("layout", lambda: (next(requests),), peers, compiled_umap)


def export(name: str, recipe: inputs.Recipe, method: str = "kmeans", **options: Any) -> Case:
    def prepare(sample: Sample) -> Trial:
        result = sample.python.run(sample.job(method, K, max_iterations=1))
        request = result_pb2.ExportResultRequest(name=result.name, **options)
        table = pd.DataFrame(dict(row=np.arange(sample.rows), cluster=result.labels, confidence=result.confidences))
        if request.original_columns:
            table = table.join(pd.DataFrame(sample.data).rename(columns=str))
        if request.codes:
            table = table.join(pd.DataFrame(sample.data[:, :result.info.code_size]).rename(columns=str))
        if request.format == result_pb2.EXPORT_FORMAT_JSONL:
            peers = {"pandas": lambda: table.to_json(orient="records", lines=True)}
        else:
            peers = {"Arrow": lambda: pyarrow.csv.write_csv(pyarrow.Table.from_pandas(table), io.BytesIO())}
        return Trial("export", lambda: (request,), peers)

    return Case(name, recipe, prepare)


def predict(name: str, recipe: inputs.Recipe, read: Callable[[Any], Any], *steps: object) -> Case:
    def prepare(sample: Sample) -> Trial:
        result = sample.python.run(sample.job("kmeans", K, max_iterations=1))
        model = make_pipeline(*steps, KMeans(K, max_iter=1)).fit(read(sample.file))
        peers = {"pandas, scikit-learn": lambda: model.predict(read(sample.file))}
        return Trial("predict", lambda: (result.name, sample.file), peers)

    return Case(name, recipe, prepare)


def read_csv(file: object) -> pd.DataFrame:
    return pd.read_csv(file, engine="pyarrow")


TALL = inputs.matrix(2_000_000, 3)
ORDERS = inputs.orders(250_000)

CASES = [
    scores("Exact silhouette", inputs.matrix(7000, 100), K,
           lambda rows, labels, _: metrics.silhouette_score(rows, labels)),
    scores("Davies-Bouldin, sampled silhouette", inputs.matrix(300_000, 80), K, describe),
    scores("Agreement with labels", inputs.labelled(1_000_000, 2, K), K, agreement),
    scores("Agreement, k = 1,000", inputs.labelled(100_000, 2, 1000), 1000, agreement),
    Case("Hubness", inputs.matrix(15_000, 300), hubness),
    Case("Layout", inputs.matrix(9000, 40), layout),
    export("CSV export", TALL),
    export("JSON Lines export", TALL, format="EXPORT_FORMAT_JSONL"),
    export("CSV export, with columns", ORDERS, original_columns=True),
    export("JSON Lines export, with columns", ORDERS, original_columns=True, format="EXPORT_FORMAT_JSONL"),
    export("CSV export, with a matrix", inputs.matrix(60_000, 60), original_columns=True),
    export("CSV export, with codes", inputs.matrix(60_000, 60), "adr", codes=True),
    predict("Predicting from npy", inputs.matrix(300_000, 80), np.load),
    predict("Predicting from CSV", inputs.numbers(150_000, 30), read_csv, StandardScaler()),
    predict("Predicting texts", inputs.texts(40_000, 15), lambda file: read_csv(file).text,
            TfidfVectorizer(max_features=20_000), TruncatedSVD(100), Normalizer()),
]
