"""Feature steps, each as the least job there is: one pass of k-means, for two clusters."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA, FactorAnalysis, TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler, normalize

from . import inputs
from .case import Case, Sample, Trial
from .describing import describe


def least_job(sample: Sample, make_features: Callable[[Any], Any], **features: object) -> Trial:
    job = sample.job("kmeans", 2, features, max_iterations=1)

    def peer() -> None:
        rows = make_features(sample.data)
        describe(rows, KMeans(2, max_iter=1, tol=0).fit_predict(rows), sample.folder)

    return Trial("cluster", lambda: (job,), {"scikit-learn": peer})


def step(name: str, recipe: inputs.Recipe, peer: Callable[[Any], Any], **features: object) -> Case:
    return Case(name, recipe, lambda sample: least_job(sample, peer, **features))


def standardize(table: Any) -> np.ndarray:
    return StandardScaler().fit_transform(table)


def fill_means(table: pd.DataFrame) -> np.ndarray:
    return standardize(SimpleImputer().fit_transform(table))


def fill_by_factors(table: pd.DataFrame) -> np.ndarray:
    filled = fill_means(table)
    model = FactorAnalysis(8).fit(filled[:4096])
    return np.where(table.isna(), model.transform(filled) @ model.components_, filled)


def tfidf(table: pd.DataFrame, column: str = "text") -> Any:
    return TfidfVectorizer(sublinear_tf=True, min_df=2, max_features=20_000).fit_transform(table[column])


def reduce(weights: Any) -> np.ndarray:
    return normalize(TruncatedSVD(100).fit_transform(weights))


def learn_embeddings(table: pd.DataFrame) -> np.ndarray:
    """The texts are short, so each is one window."""
    counts = CountVectorizer(min_df=2, max_features=20_000, dtype=np.float32).fit_transform(table.text)
    together = (counts.T @ counts).tocoo()
    totals = np.asarray(together.sum(axis=1)).ravel()
    together.data = np.log(np.maximum(1, together.data * totals.sum() / totals[together.row] / totals[together.col]))
    return normalize(counts @ reduce(together.tocsr()))


def encode_orders(table: pd.DataFrame) -> np.ndarray:
    numbers = table.filter(like="x").assign(day=pd.to_datetime(table.day).astype(np.int64))
    kinds = OneHotEncoder(sparse_output=False).fit_transform(table[["city", "channel"]])
    return np.hstack([standardize(numbers), kinds, reduce(tfidf(table, "remark"))])


def given_vectors(sample: Sample) -> Trial:
    vectors = inputs.word_vectors(sample.data.text, 100)
    values = np.stack(vectors.vector)

    def peer(table: pd.DataFrame) -> np.ndarray:
        return normalize(TfidfVectorizer(vocabulary=vectors.word).fit_transform(table.text) @ values)

    return least_job(sample, peer, word_vectors=sample.store(vectors, "glove.txt"))


FLOATS = inputs.matrix(300_000, 80)
GAPS = inputs.numbers(150_000, 30, missing=0.1)
SHORT_TEXTS = inputs.texts(40_000, 15)

CASES = [
    step("Standardizing", FLOATS, standardize, scale="SCALE_STANDARD"),
    step("Min-max", FLOATS, MinMaxScaler().fit_transform, scale="SCALE_MINMAX"),
    step("PCA to 20", FLOATS, PCA(20).fit_transform, components=20),
    step("PCA to 50", inputs.matrix(20_000, 900), PCA(50).fit_transform, components=50),
    step("PCA to 50, wide", inputs.matrix(600, 30_000), PCA(50).fit_transform, components=50),
    step("Imputing means", GAPS, fill_means, imputation="IMPUTATION_MEAN"),
    step("Imputing by factors", GAPS, fill_by_factors),
    step("One-hot", inputs.categories(150_000, 8), OneHotEncoder(sparse_output=False).fit_transform),
    step("Mixed table", inputs.orders(100_000), encode_orders),
    step("TF-IDF", SHORT_TEXTS, tfidf, text_dimensions=0),
    step("TF-IDF and SVD", SHORT_TEXTS, lambda table: reduce(tfidf(table))),
    step("Learned embeddings", SHORT_TEXTS, learn_embeddings, text_model="TEXT_MODEL_LEARNED"),
    Case("Given word vectors", SHORT_TEXTS, given_vectors),
    step("TF-IDF, long texts", inputs.texts(1000, 2000), tfidf, text_dimensions=0),
    step("TF-IDF, Cyrillic", inputs.texts(40_000, 15, "Cyrillic ", letters="абвгдежзиклмнопрстуфхцчшыэюя"), tfidf,
         text_dimensions=0),
    step("Counts and SVD", inputs.counts(30_000, 40_000, 80),
         lambda counts: reduce(TfidfTransformer(sublinear_tf=True).fit_transform(counts))),
]
