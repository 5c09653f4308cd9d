"""What a row of the table is, and what it has to work with."""

import functools
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from akin.v1 import dataset_pb2, features_pb2, job_pb2

from . import inputs
from .interfaces import Python


class Sample:
    """One recipe at one length. Each of its forms is made when it is first needed."""

    def __init__(self, recipe: inputs.Recipe, rows: int, seed: int, folder: Path, python: Python) -> None:
        self.rows, self.folder, self.python = rows, folder, python
        self.random = np.random.default_rng(seed)
        self.data = recipe.make(self.random, rows)
        self._file_name = recipe.file_name

    @functools.cached_property
    def file(self) -> Path:
        return self.save(self.data, self._file_name)

    @functools.cached_property
    def dataset(self) -> dataset_pb2.Dataset:
        return self.python.client.upload(self.file)

    def afresh(self, argument: object) -> tuple[object]:
        """Deletes earlier uploads, as a peer overwrites its file: memory that the system has never used is slower."""
        for dataset in self.python.client.datasets():
            self.python.client.delete(dataset.name)
        return (argument,)

    def save(self, data: Any, file_name: str) -> Path:
        return inputs.save(data, Path(tempfile.mkdtemp(dir=self.folder), file_name))

    def store(self, data: Any, file_name: str) -> str:
        return self.python.client.upload(self.save(data, file_name)).name

    def job(self, method: str, k: int, features: dict[str, Any] | None = None, **options: object) -> job_pb2.Job:
        return job_pb2.Job(
            dataset=self.dataset.name, method=method, clusters=min(k, self.rows // 4),
            features=features_pb2.FeatureOptions(**features or {}),
            options={name: str(value) for name, value in options.items()})


@dataclass
class Trial:
    task: str  # The name of a method of the interfaces.
    arguments: Callable[[], tuple[object, ...]]  # Called before each run, outside its time.
    peers: dict[str, Callable[[], object]] = field(default_factory=dict)
    before_peers: Callable[[], object] = lambda: None
    # Where no peer does the same work: what limits it, and the seconds that this takes.
    bound: tuple[str, Callable[[], float]] | None = None


@dataclass(frozen=True)
class Case:
    name: str
    recipe: inputs.Recipe
    prepare: Callable[[Sample], Trial]
