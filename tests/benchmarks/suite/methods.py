"""Jobs on a stored dataset, up to having the labels. The peer fits, and then describes its clusters too."""

from collections.abc import Callable
from typing import Any

import faiss
import numpy as np
import scipy.sparse
from sklearn.cluster import KMeans, MiniBatchKMeans, SpectralClustering
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_approximation import Nystroem
from sklearn.manifold import SpectralEmbedding
from sklearn.metrics import silhouette_score
from sklearn.neural_network import MLPRegressor
from sklearn.semi_supervised import LabelSpreading

from . import bounds, inputs
from .case import Case, Sample, Trial
from .describing import SILHOUETTE_ROWS, describe
from .layouts import compiled_umap

K = inputs.GROUPS
UNSCALED = dict(scale="SCALE_NONE")
ITERATIONS = 20
Fit = Callable[[Any], np.ndarray]


def described(sample: Sample, fits: dict[str, Fit]) -> dict[str, Callable[[], object]]:
    return {name: lambda fit=fit: describe(sample.data, fit(sample.data), sample.folder) for name, fit in fits.items()}


def method(name: str, recipe: inputs.Recipe, peer: str, fit: Fit, k: int = K, **options: object) -> Case:
    """A comma in `name` sets the method off from a remark."""

    def prepare(sample: Sample) -> Trial:
        job = sample.job(name.split(",")[0], k, UNSCALED, **options)
        warm_up = compiled_umap if peer.startswith("umap") else lambda: None
        return Trial("cluster", lambda: (job,), described(sample, {peer: fit}), warm_up)

    return Case(name, recipe, prepare)


def lloyd(remark: str, recipe: inputs.Recipe, k: int) -> Case:
    def prepare(sample: Sample) -> Trial:
        start = sample.data[:min(k, sample.rows // 4)]
        job = sample.job("kmeans", k, UNSCALED, initial_centers=sample.store(start, "rows.npy"),
                         max_iterations=ITERATIONS, tolerance=0)
        iterations = sample.python.run(job).info.iterations

        def by_faiss(rows: np.ndarray) -> np.ndarray:
            model = faiss.Kmeans(start.shape[1], len(start), niter=iterations, min_points_per_centroid=1,
                                 max_points_per_centroid=sample.rows)
            model.train(rows, init_centroids=start)
            return model.assign(rows)[1]

        model = KMeans(len(start), init=start, max_iter=ITERATIONS, tol=0)
        fits = {"scikit-learn": model.fit_predict, "Faiss": by_faiss}
        return Trial("cluster", lambda: (job,), described(sample, fits))

    return Case(f"kmeans, {remark}k = {k:,}", recipe, prepare)


def kmeans(starts: int, k: int = K) -> Fit:
    return lambda rows: KMeans(k, n_init=starts, random_state=0).fit_predict(rows)


def each_k(rows: np.ndarray) -> np.ndarray:
    return [kmeans(10, k)(rows) for k in range(2, K + 1)][-1]


def choose_k(rows: np.ndarray) -> np.ndarray:
    found = (kmeans(10, k)(rows) for k in range(2, 17))
    return max(found, key=lambda labels: silhouette_score(rows, labels, sample_size=SILHOUETTE_ROWS))


def on_layout(rows: np.ndarray) -> np.ndarray:
    kmeans(10)(rows)
    return kmeans(10)(compiled_umap()(rows, n_neighbors=10, n_components=8))


def ensemble(rows: np.ndarray) -> np.ndarray:
    spectral = SpectralEmbedding(K, n_neighbors=10, eigen_solver="lobpcg").fit_transform(rows)
    views = rows, spectral, compiled_umap()(rows, n_neighbors=10, n_components=8)
    members = [np.eye(2 * K)[kmeans(1, K + member % K)(views[member % 3])] for member in range(30)]
    return kmeans(10)(np.hstack(members))


def alternate(starts: int, components: int = 50) -> Fit:
    """One round, which is the least that such a method runs."""

    def fit(rows: np.ndarray) -> np.ndarray:
        reduced = PCA(min(components, len(rows) // 4)).fit_transform(rows)
        return kmeans(starts)(LinearDiscriminantAnalysis().fit_transform(reduced, kmeans(starts)(reduced)))

    return fit


def on_kernels(widths: list[float]) -> Fit:
    def fit(rows: np.ndarray) -> np.ndarray:
        reduced = PCA(50).fit_transform(rows)
        rate = 1 / reduced.var(axis=0).sum()
        maps = [Nystroem(gamma=rate / width, n_components=400).fit_transform(reduced) for width in widths]
        return alternate(10)(np.hstack(maps))

    return fit


def around_hubs(rows: np.ndarray) -> np.ndarray:
    hubs = np.argsort(np.bincount(faiss.knn(rows, rows, 11)[1].ravel()))[-K:]
    return KMeans(K, init=rows[hubs]).fit_predict(rows)


def autoencoder(rows: np.ndarray) -> np.ndarray:
    reduced = PCA(50).fit_transform(rows)
    layers = 128, 128, 128, 2 * K, 128, 128, 128
    MLPRegressor(hidden_layer_sizes=layers, batch_size=256, max_iter=10).fit(reduced, reduced)
    return around_hubs(reduced)


def minkowski(order: int) -> Case:
    def prepare(sample: Sample) -> Trial:
        job = sample.job("minkowski", K, UNSCALED, order=order, restarts=1, max_iterations=ITERATIONS)
        rounds = sample.python.run(job).info.iterations
        rows = sample.data.astype(float)
        # A difference, its power and a sum do not fuse, and doubles take twice a float's time. Each round assigns the
        # rows and then moves the centers. Each center of the seeding takes a pass, with four candidates.
        bound = ("arithmetic", lambda: bounds.passes(rounds, rows, 12 * K) + bounds.passes(rounds + K, rows, 12 * 4))
        return Trial("cluster", lambda: (job,), bound=bound)

    return Case(f"minkowski, order {order}", USUAL, prepare)


def constrained(name: str, peer: str, fit: Fit) -> Case:
    def prepare(sample: Sample) -> Trial:
        pairs = sample.store(inputs.pairs(sample.random, sample.rows, sample.rows // 20), "rows.csv")
        job = sample.job(name, K, UNSCALED, constraints=pairs)
        return Trial("cluster", lambda: (job,), described(sample, {peer: fit}))

    return Case(f"{name}, a pair for 20 rows", MEDIUM, prepare)


def spread_labels(rows: np.ndarray) -> np.ndarray:
    known = np.where(np.arange(len(rows)) < len(rows) // 20 + K, np.arange(len(rows)) % K, -1)
    return LabelSpreading("knn", n_neighbors=10).fit(rows, known).transduction_


def sparse_kmeans(rows: scipy.sparse.csr_matrix) -> np.ndarray:
    return KMeans(40, max_iter=ITERATIONS, tol=0, random_state=0).fit_predict(rows)


USUAL = inputs.matrix(200_000, 40)
MEDIUM = inputs.matrix(40_000, 24)
GRAPH = inputs.matrix(9000, 40)
WIDE = inputs.matrix(15_000, 300)
TEN_STARTS = "scikit-learn, 10 starts"
ONE_ROUND = "scikit-learn: PCA, k-means, LDA, k-means"

CASES = [
    lloyd("", USUAL, 40),
    lloyd("tall, ", inputs.matrix(2_000_000, 3), 16),
    lloyd("wide, ", inputs.matrix(1500, 12_000), 40),
    lloyd("", inputs.matrix(40_000, 32, 300), 2000),
    lloyd("duplicates, ", inputs.duplicates(400_000, 20, 600), 40),
    method("kmeans, with k-means++", USUAL, "scikit-learn", kmeans(1, 40), 40),
    method("kmeans, sparse", inputs.counts(30_000, 40_000, 80), "scikit-learn", sparse_kmeans, 40,
           max_iterations=ITERATIONS, tolerance=0),
    method("kmeans-search", USUAL, TEN_STARTS, kmeans(10)),
    method("partial-merge", USUAL, "scikit-learn, mini-batches", MiniBatchKMeans(K, n_init=10).fit_predict),
    minkowski(1),
    minkowski(3),
    method("kmeans-search, duplicates", inputs.duplicates(400_000, 20, 600), TEN_STARTS, kmeans(10)),
    method("kmeans-search, k = 200", inputs.matrix(20_000, 24, 200), TEN_STARTS, kmeans(10, 200), 200),
    method("kmeans-search, choosing k", MEDIUM, TEN_STARTS + " for each k", choose_k, 0),
    *(method(name, MEDIUM, TEN_STARTS + " for each k", each_k)
      for name in ("global-kmeans", "modified-global-kmeans", "dc-incremental")),
    constrained("guided", "scikit-learn, label spreading", spread_labels),
    *(constrained(name, "scikit-learn, 4 starts, no pairs", kmeans(4))
      for name in ("cop-kmeans", "pck-means", "mpck-means")),
    method("auto", GRAPH, "umap-learn and k-means", on_layout),
    method("spectral", GRAPH, "scikit-learn",
           SpectralClustering(K, affinity="nearest_neighbors", eigen_solver="lobpcg").fit_predict),
    method("consensus", GRAPH, "umap-learn and 30 k-means", ensemble),
    *(method(name, WIDE, ONE_ROUND, alternate(30)) for name in ("lda-kmeans", "dca")),
    *(method(name, WIDE, ONE_ROUND, alternate(10)) for name in ("adr", "discriminative-embedded", "dis-kmeans")),
    method("asi", WIDE, ONE_ROUND, alternate(10, K)),
    method("dis-kmeans, Gaussian", WIDE, "The same after Nystroem", on_kernels([1]), kernel="gaussian"),
    method("dis-kmeans, a mix", WIDE, "The same after Nystroem", on_kernels([0.5, 1, 2]), kernel="mix"),
    *(method(name, WIDE, "Faiss neighbors and k-means", around_hubs)
      for name in ("k-hubs", "hpc", "hpkm", "weighted-hubs")),
    method("deep, 10 epochs", WIDE, "scikit-learn's MLP, Faiss neighbors", autoencoder, epochs=5, clustering_epochs=5,
           validation=0),
]
