"""What a job does besides finding clusters, for the peers to do too."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from sklearn.metrics import davies_bouldin_score, silhouette_score

# Fewer than Akin takes, which is from 3,000 on 768 columns to 14,000 on 8.
SILHOUETTE_ROWS = 2000


def keep(data: Any, folder: Path) -> None:
    with open(folder / "kept", "wb") as file:
        if isinstance(data, pd.DataFrame):
            data.rename(columns=str).to_feather(file.name, compression="uncompressed")
        elif scipy.sparse.issparse(data):
            scipy.sparse.save_npz(file, data, compressed=False)
        else:
            np.save(file, data)
        file.flush()
        os.fsync(file.fileno())


def describe(rows: Any, labels: np.ndarray, folder: Path) -> None:
    """scikit-learn has no Davies-Bouldin index of sparse rows. Akin also finds traits and typical rows."""
    if not scipy.sparse.issparse(rows):
        davies_bouldin_score(rows, labels)
    sample = np.random.default_rng(0).permutation(len(labels))[:SILHOUETTE_ROWS]
    if len(set(labels[sample])) > 1:
        silhouette_score(rows[sample], labels[sample])
    keep(labels, folder)
