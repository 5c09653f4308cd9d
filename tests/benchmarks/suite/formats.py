"""Uploads. Akin parses a file and stores it durably, so a peer parses it and writes it as synced Arrow."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_svmlight_file

from . import bounds, inputs
from .case import Case, Sample, Trial
from .describing import keep


def upload(name: str, recipe: inputs.Recipe, readers: dict[str, Callable[[Path], Any]]) -> Case:
    def prepare(sample: Sample) -> Trial:
        peers = {peer: lambda read=read: keep(read(sample.file), sample.folder) for peer, read in readers.items()}
        return Trial("upload", lambda: sample.afresh(sample.file), peers)

    return Case(name, recipe, prepare)


def csv(name: str, recipe: inputs.Recipe, **options: Any) -> Case:
    return upload(name, recipe, {
        "pandas": lambda file: pd.read_csv(file, **options),
        "pandas, Arrow": lambda file: pd.read_csv(file, engine="pyarrow", **options),
    })


def json_lines(name: str, recipe: inputs.Recipe) -> Case:
    return upload(name, recipe.saved_as("rows.jsonl"), {
        "pandas": lambda file: pd.read_json(file, lines=True),
        "pandas, Arrow": lambda file: pd.read_json(file, lines=True, engine="pyarrow"),
    })


def copied(sample: Sample) -> Trial:
    bound = ("a synced copy", lambda: bounds.durable_copy(sample.file))
    return Trial("upload", lambda: sample.afresh(sample.file), bound=bound)


def appended(sample: Sample) -> Trial:
    first_rows = sample.save(sample.data[:100], "rows.npy")

    def arguments() -> tuple[object, Path]:
        return sample.python.client.upload(*sample.afresh(first_rows)), sample.file

    return Trial("append", arguments, bound=copied(sample).bound)


def from_memory(sample: Sample) -> Trial:
    bound = ("writing it, synced", lambda: bounds.best(lambda: keep(sample.data, sample.folder)))
    return Trial("upload_object", lambda: sample.afresh(sample.data), bound=bound)


def parquet(sample: Sample) -> Trial:
    peers = {"pandas, Arrow": lambda: keep(pd.read_parquet(sample.file), sample.folder)}
    return Trial("upload_object", lambda: sample.afresh(sample.file), peers)


NUMBERS = inputs.numbers(150_000, 30)
ORDERS = inputs.orders(250_000)
FLOATS = inputs.matrix(300_000, 80)
COUNTS = inputs.counts(50_000, 40_000, 80)

CASES = [
    csv("CSV", NUMBERS),
    csv("CSV, wide", inputs.numbers(800, 6000)),
    csv("CSV, tall", inputs.numbers(2_000_000, 2)),
    csv("CSV, mixed", ORDERS, parse_dates=["day"]),
    csv("CSV, long texts", inputs.texts(2500, 2000)),
    csv("Text lines", inputs.texts(250_000, 20).saved_as("rows.txt"), sep="\t", header=None),
    csv("CSV, decimal commas", NUMBERS.saved_as("commas.csv"), sep=";", decimal=","),
    csv("CSV, gzip", NUMBERS.saved_as("rows.csv.gz")),
    csv("CSV, UTF-16", NUMBERS.saved_as("utf16.csv"), encoding="utf-16"),
    json_lines("JSON Lines", ORDERS),
    json_lines("JSON Lines, embeddings", inputs.embeddings(12_000, 384, "rows.jsonl")),
    csv("GloVe", inputs.embeddings(40_000, 100, "glove.txt"), sep=" ", header=None),
    upload("svmlight", COUNTS, {"scikit-learn": lambda file: load_svmlight_file(file)[0]}),
    Case("npy", FLOATS, copied),
    upload("npy, Fortran order", FLOATS.saved_as("fortran.npy"), {"NumPy": lambda file: np.load(file).copy("C")}),
    Case("npy, appended", FLOATS, appended),
    Case("An array", FLOATS, from_memory),
    Case("A sparse matrix", COUNTS, from_memory),
    Case("A data frame", ORDERS, from_memory),
    Case("Parquet", ORDERS.saved_as("rows.parquet"), parquet),
]
