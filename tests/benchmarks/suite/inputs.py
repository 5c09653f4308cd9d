"""Generated data, in memory for the peers and as files for Akin. Row r belongs to group r % groups."""

import gzip
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv
import scipy.sparse
from sklearn.datasets import dump_svmlight_file

Random = np.random.Generator
GROUPS = 12


@dataclass(frozen=True)
class Recipe:
    """An input that can be made at any length. `rows` is its usual one."""

    rows: int
    describes: str
    make: Callable[[Random, int], Any]
    file_name: str

    def __str__(self) -> str:
        return f"{self.rows:,} {self.describes}"

    def saved_as(self, file_name: str) -> "Recipe":
        return Recipe(self.rows, self.describes, self.make, file_name)


def mixture(random: Random, rows: int, columns: int, groups: int = GROUPS) -> np.ndarray:
    """Round groups that overlap a little."""
    centers = random.standard_normal((groups, columns), np.float32) * np.float32(4 / columns**0.5)
    return random.standard_normal((rows, columns), np.float32) + centers[np.arange(rows) % groups]


def matrix(rows: int, columns: int, groups: int = GROUPS) -> Recipe:
    return Recipe(rows, f"x {columns:,}", lambda random, count: mixture(random, count, columns, groups), "rows.npy")


def duplicates(rows: int, columns: int, distinct: int) -> Recipe:
    def make(random: Random, count: int) -> np.ndarray:
        return mixture(random, distinct, columns)[np.arange(count) % distinct]

    return Recipe(rows, f"x {columns}, {distinct} distinct", make, "rows.npy")


def _numbers(random: Random, rows: int, columns: int) -> pd.DataFrame:
    return pd.DataFrame(mixture(random, rows, columns).astype(float).round(5)).add_prefix("x")


def numbers(rows: int, columns: int, missing: float = 0) -> Recipe:
    def make(random: Random, count: int) -> pd.DataFrame:
        table = _numbers(random, count, columns)
        return table.mask(random.random(table.shape) < missing) if missing else table

    return Recipe(rows, f"x {columns:,}" + (f", {missing:.0%} missing" if missing else ""), make, "rows.csv")


def labelled(rows: int, columns: int, classes: int) -> Recipe:
    def make(random: Random, count: int) -> pd.DataFrame:
        return _numbers(random, count, columns).assign(label=np.arange(count) % classes)

    return Recipe(rows, f"x {columns}, {classes:,} classes", make, "rows.csv")


def _words(random: Random, count: int, letters: str = "abcdefghijklmnopqrstuvwxyz") -> np.ndarray:
    spellings = np.array(list(letters))[random.integers(len(letters), size=(count, 10))]
    lengths = random.integers(3, 11, count)
    return np.array(["".join(word[:length]) for word, length in zip(spellings, lengths)], object)


def _word_numbers(random: Random, rows: int, length: int, vocabulary: int) -> np.ndarray:
    """Zipf's law, with half of the words ranked in their group's own order."""
    ranks = (vocabulary ** random.random((rows, length))).astype(np.int64) - 1
    shifts = (np.arange(rows) % GROUPS * 997)[:, None] * (np.arange(length) % 2)
    return (ranks + shifts) % vocabulary


def _sentences(random: Random, rows: int, length: int, **alphabet: str) -> list[str]:
    words = _words(random, 30_000, **alphabet)
    return [" ".join(row) for row in words[_word_numbers(random, rows, length, len(words))]]


def texts(rows: int, length: int, script: str = "", **alphabet: str) -> Recipe:
    def make(random: Random, count: int) -> pd.DataFrame:
        return pd.DataFrame({"text": _sentences(random, count, length, **alphabet)})

    return Recipe(rows, f"texts of {length:,} {script}words", make, "rows.csv")


def categories(rows: int, columns: int) -> Recipe:
    def make(random: Random, count: int) -> pd.DataFrame:
        return pd.DataFrame(_words(random, 20)[random.integers(20, size=(count, columns))]).add_prefix("kind")

    return Recipe(rows, f"x {columns} categories", make, "rows.csv")


def orders(rows: int) -> Recipe:
    """An id, a date, two categories, a short text and six numbers."""

    def make(random: Random, count: int) -> pd.DataFrame:
        days = np.datetime64("2020-01-01") + random.integers(2000, size=count)
        return _numbers(random, count, 6).assign(
            order_id=np.char.add("A", random.permutation(count).astype(str)),
            day=days.astype(str),
            city=_words(random, 60)[random.integers(60, size=count)],
            channel=_words(random, 4)[random.integers(4, size=count)],
            remark=_sentences(random, count, 5))

    return Recipe(rows, "x 11 of mixed types", make, "rows.csv")


def embeddings(rows: int, columns: int, file_name: str) -> Recipe:
    def make(random: Random, count: int) -> pd.DataFrame:
        vectors = mixture(random, count, columns).astype(float).round(5)
        return pd.DataFrame({"word": [f"w{row}" for row in range(count)], "vector": list(vectors)})

    return Recipe(rows, f"x {columns}", make, file_name)


def word_vectors(texts: pd.Series, columns: int) -> pd.DataFrame:
    words = sorted({word for text in texts[:5000] for word in text.split()})
    vectors = mixture(np.random.default_rng(len(words)), len(words), columns).astype(float).round(5)
    return pd.DataFrame({"word": words, "vector": list(vectors)})


def counts(rows: int, columns: int, length: int) -> Recipe:
    def make(random: Random, count: int) -> scipy.sparse.csr_matrix:
        words = _word_numbers(random, count, length, columns).ravel()
        ones = np.ones(words.size, np.float32)
        return scipy.sparse.csr_matrix((ones, (np.arange(words.size) // length, words)), (count, columns))

    return Recipe(rows, f"x {columns:,}, sparse", make, "rows.svm")


def pairs(random: Random, rows: int, count: int) -> pd.DataFrame:
    left = random.integers(rows, size=count)
    right = (left + random.integers(1, rows, size=count)) % rows
    verdicts = np.where((left - right) % GROUPS == 0, "same", "different")
    return pd.DataFrame({"left": left, "right": right, "verdict": verdicts})


def _csv(table: pd.DataFrame, file: Path, **options: Any) -> None:
    settings = pyarrow.csv.WriteOptions(quoting_style="none", **options)
    pyarrow.csv.write_csv(pyarrow.Table.from_pandas(table, preserve_index=False), file, settings)


def _gzipped(table: pd.DataFrame, file: Path) -> None:
    _csv(table, file.with_suffix(""))
    with file.with_suffix("").open("rb") as plain, gzip.open(file, "wb", compresslevel=1) as packed:
        shutil.copyfileobj(plain, packed)


def _decimal_commas(table: pd.DataFrame, file: Path) -> None:
    _csv(table, file, delimiter=";")
    file.write_bytes(file.read_bytes().replace(b".", b","))


def _utf16(table: pd.DataFrame, file: Path) -> None:
    _csv(table, file)
    file.write_text(file.read_text(), encoding="utf-16")


def _glove(table: pd.DataFrame, file: Path) -> None:
    columns = pd.DataFrame(np.stack(table.vector)).add_prefix("x")
    _csv(pd.concat([table.word, columns], axis=1), file, delimiter=" ", include_header=False)


_WRITERS: dict[str, Callable[[Any, Path], object]] = {
    "rows.npy": lambda values, file: np.save(file, values),
    "fortran.npy": lambda values, file: np.save(file, np.asfortranarray(values)),
    "rows.csv": _csv,
    "rows.txt": lambda table, file: _csv(table, file, include_header=False),
    "rows.csv.gz": _gzipped,
    "commas.csv": _decimal_commas,
    "utf16.csv": _utf16,
    "rows.jsonl": lambda table, file: table.to_json(file, orient="records", lines=True),
    "rows.svm": lambda values, file: dump_svmlight_file(values, np.zeros(values.shape[0]), str(file)),
    "rows.parquet": lambda table, file: table.to_parquet(file),
    "glove.txt": _glove,
}


def save(data: Any, file: Path) -> Path:
    """The file's name chooses its format."""
    _WRITERS[file.name](data, file)
    return file
