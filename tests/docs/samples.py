"""Generated data, under the names of the files and variables that the manual's examples use."""

import secrets
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_random = np.random.default_rng(1)
_TOPICS = ["invoice refund payment card", "login password account locked", "parcel courier late tracking"]


def _groups(rows: int, columns: int, count: int = 3) -> NDArray[np.float64]:
    """Row i lies near center i % count. A width always has the same centers."""
    centers = 8 * np.random.default_rng(columns).normal(size=(count, columns))
    return np.round(centers[np.arange(rows) % count] + _random.normal(size=(rows, columns)), 3)


def _table(rows: int, *columns: str) -> pd.DataFrame:
    return pd.DataFrame(_groups(rows, len(columns)), columns=list(columns))


points = _groups(120, 4)
vectors = _groups(120, 32)
texts = [" ".join(_random.choice(_TOPICS[row % 3].split(), size=6)) for row in range(120)]
frame = _table(120, "price", "weight").assign(order_id=np.arange(120) + 5000)
new_rows = _table(6, "price", "weight")


def write_files(folder: Path) -> None:
    _write_tables(folder)
    (folder / "notes.txt").write_text("".join(f"{'Well, ' * (row % 3)}{text}.\n" for row, text in enumerate(texts)))
    (folder / "abstracts.svm").write_text("".join(
        f"{row % 3} " + " ".join(f"{word}:1" for word in np.unique(row % 3 * 50 + _random.integers(1, 90, 20))) + "\n"
        for row in range(120)))
    angles = _random.uniform(0, 2 * np.pi, 600)
    rings = np.c_[np.cos(angles), np.sin(angles)] * (1 + 2 * (np.arange(600) % 2))[:, None]
    arrays = {"embeddings": vectors, "rows": _groups(20_000, 8), "speech": _groups(520, 40, 26), "rings": rings,
              "digits": _groups(240, 16, 8), "new": _groups(8, 16, 8), "more": _groups(80, 16, 10)}
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array.astype(np.float32))
    _write_secrets(folder)


def _write_tables(folder: Path) -> None:
    kinds = np.arange(120) % 3
    tables = {
        "data.csv": _table(120, "x", "y", "z"),
        "rows.csv": _table(120, "x", "y"),
        "rows.csv.gz": _table(120, "x", "y"),
        "plants.csv": _table(120, "height", "width"),
        "penguins.csv": _table(120, "bill", "mass").assign(species=np.array(["Adelie", "Gentoo", "Chinstrap"])[kinds]),
        "tickets.csv": pd.DataFrame({"ticket": [f"T-{row}" for row in range(120)], "title": texts}),
        "sales.csv": pd.DataFrame({"price": [*["12.50"] * 1040, "12,5O"], "count": 1}),
        "dives.csv": pd.DataFrame({
            "mass": 3300 + 1800 * (kinds == 0),
            "day": np.where(kinds == 0, "2024-01-22", "2024-01-07"),
            "island": np.where(kinds == 0, "Biscoe", "Dream"),
            "note": [f"{'dive' if kind == 0 else 'walk'} at {row} past {row * 7}" for row, kind in enumerate(kinds)],
        }),
    }
    for name, table in tables.items():
        table.to_csv(folder / name, index=False)


def _write_secrets(folder: Path) -> None:
    from deploy.cluster import certificate  # The examples themselves import this module, and need none of that.

    authority, _ = certificate(folder / "tls", "akin.example.org")
    shutil.copy(authority, folder / "ca.crt")
    (folder / "admin-token").write_text(secrets.token_hex())
