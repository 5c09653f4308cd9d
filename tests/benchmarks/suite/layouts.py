"""umap-learn, with the time that it takes to compile itself left out."""

import functools
from collections.abc import Callable

import numpy as np

from . import inputs


@functools.cache
def compiled_umap() -> Callable[..., np.ndarray]:
    from umap import UMAP  # Its import alone takes seconds.

    def lay_out(rows: np.ndarray, **options: int) -> np.ndarray:
        return UMAP(**options).fit_transform(rows)

    lay_out(inputs.mixture(np.random.default_rng(0), 4200, 4), n_epochs=11)  # Fewer rows would take another path.
    return lay_out
