"""A campaign from its start to its 100th answer. No peer installs, so scikit-learn refits the strategy's model."""

from collections.abc import Callable

import numpy as np
from akin.v1 import campaign_pb2
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

from . import inputs
from .case import Case, Sample, Trial

QUESTIONS = 100
K = inputs.GROUPS
# It gets the rows, and how many of them have been placed.
Refit = Callable[[np.ndarray, int], object]


def gaussian_process(rows: np.ndarray, placed: int) -> object:
    model = GaussianProcessRegressor(RBF(rows.shape[1] ** 0.5), alpha=0.1, optimizer=None)
    return model.fit(rows[:placed], np.eye(K)[np.arange(placed) % K]).predict(rows[:600], return_cov=True)


def clusters(rows: np.ndarray, placed: int) -> np.ndarray:
    return KMeans(K, random_state=placed).fit_predict(rows[:1000])


def pairs_by_kmeans(rows: np.ndarray, placed: int) -> object:
    """Akin keeps its own model up with every strategy, for the clustering."""
    return gaussian_process(rows, placed), clusters(rows, placed)


def forest(rows: np.ndarray, placed: int) -> object:
    return RandomForestClassifier(50).fit(rows[:1000], clusters(rows, placed)).apply(rows[:1000])


def campaign(name: str, recipe: inputs.Recipe, model: str, refit: Refit) -> Case:
    def prepare(sample: Sample) -> Trial:
        settings = campaign_pb2.Campaign(
            dataset=sample.dataset.name, clusters=K, strategy=name.split(",")[0], budget=QUESTIONS)

        def peer() -> object:
            """Once for each placed row, which takes about two questions."""
            rows = PCA(50).fit_transform(sample.data) if sample.data.shape[1] > 100 else sample.data
            return clusters(rows, 0), [refit(rows, K + row) for row in range(QUESTIONS // 2)]

        return Trial("ask", lambda: (settings,), {f"scikit-learn, {model}": peer})

    return Case(name, recipe, prepare)


ROWS = inputs.matrix(5000, 20)
PROCESS = "a Gaussian process"

CASES = [
    *(campaign(name, ROWS, PROCESS, gaussian_process) for name in ("auto", "random", "explore-consolidate", "min-max")),
    campaign("pairwise-uncertainty", ROWS, f"{PROCESS} and k-means", pairs_by_kmeans),
    campaign("npu", ROWS, "k-means and a forest", forest),
    campaign("auto, long", inputs.matrix(300_000, 80), PROCESS, gaussian_process),
    campaign("auto, wide", inputs.matrix(1500, 12_000), f"PCA and {PROCESS}", gaussian_process),
    campaign("auto, duplicates", inputs.duplicates(400_000, 20, 600), PROCESS, gaussian_process),
]
