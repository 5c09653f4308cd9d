"""Clusters data with Akin, and asks the few questions that make the clusters the ones you mean."""

from ._campaign import Campaign, Question, Row, Verdict
from ._client import Client, cluster, connect
from ._connection import Error
from ._result import Result
from .v1 import VERSION as __version__

__all__ = ["Campaign", "Client", "Error", "Question", "Result", "Row", "Verdict", "__version__", "cluster", "connect"]
