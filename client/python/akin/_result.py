"""A clustering: each row's cluster, and a model that places new rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from . import _inputs
from ._connection import Connection
from ._wire import field, from_varints, packed
from .v1 import result_pb2 as pb
from .v1.dataset_pb2 import FileOptions, UploadEnd, UploadPart


@dataclass(frozen=True)
class _Assignments:
    labels: NDArray[np.int32]
    confidences: NDArray[np.float32]
    ids: list[str]


class Result:
    """An immutable clustering. `info` has its clusters' sizes, traits and typical rows, and its metrics."""

    def __init__(self, connection: Connection, info: pb.Result) -> None:
        self._connection = connection
        self._assignments: _Assignments | None = None
        self.info = info
        self.name: str = info.name

    def __repr__(self) -> str:
        return f"<akin.Result {self.name}: {self.info.row_count} rows in {self.info.cluster_count} clusters>"

    @property
    def labels(self) -> NDArray[np.int32]:
        """Each row's cluster, in the order of the input."""
        return self._load(self._connection).labels

    @property
    def confidences(self) -> NDArray[np.float32]:
        """For each row, from 0 (it could as well be in another cluster) to 1."""
        return self._load(self._connection).confidences

    @property
    def ids(self) -> list[str]:
        """Each row's cell in the id column. Empty if there is none."""
        return self._load(self._connection).ids

    def centers(self) -> tuple[list[str], NDArray[np.float64]]:
        """The names of the numeric columns, and each cluster's mean of them in the input's units, by cluster id."""
        pages = list(self._connection.pages(pb.ListClustersRequest(parent=self.name), pb.ListClustersResponse))
        centers = [list(cluster.center) for page in pages for cluster in page.clusters]
        return list(pages[0].center_columns), np.array(centers, np.float64)

    def predict(
        self, data: _inputs.Data, *, file_options: FileOptions | None = None, timeout: float | None = None
    ) -> NDArray[np.int32]:
        """The clusters of new rows, which are not stored. Named columns are matched by name, and others by order."""
        connection = self._connection.within(timeout).unhurried()
        source = _inputs.read(data)
        if source.batches:
            start = pb.PredictRequest(result=self.name).SerializeToString()
            predict = connection.channel.unary_unary("/akin.v1.ResultService/Predict")
            requests = (start + field(pb.PredictRequest.ROWS_FIELD_NUMBER, rows) for rows in source.batches())
            return _labels(connection.retry(lambda: predict(request, **connection.options())) for request in requests)

        def file_requests() -> Iterator[bytes]:
            assert source.chunks
            part = UploadPart(file_name=source.name, options=file_options, size_bytes=source.size)
            yield pb.PredictFileRequest(header=pb.PredictFileHeader(result=self.name, parts=[part])).SerializeToString()
            yield from (field(pb.PredictFileRequest.DATA_FIELD_NUMBER, chunk) for chunk in source.chunks(0))
            yield pb.PredictFileRequest(end=UploadEnd()).SerializeToString()

        return _labels(connection.retry(lambda: connection.send("/akin.v1.ResultService/PredictFile", file_requests())))

    def _load(self, connection: Connection) -> _Assignments:
        if self._assignments is None:
            rows = _Assignments(np.empty(self.info.row_count, np.int32), np.empty(self.info.row_count, np.float32), [])
            request = pb.StreamAssignmentsRequest(parent=self.name)

            def take(piece: pb.Assignments) -> None:
                request.first_row = piece.first_row + len(piece.clusters)
                span = slice(piece.first_row, request.first_row)
                rows.ids.extend(piece.ids)
                rows.labels[span], rows.confidences[span] = _take_arrays(piece)

            connection.retry(lambda: connection.read(request, take), headway=lambda: request.first_row)
            self._assignments = rows
        return self._assignments


def fetched(connection: Connection, info: pb.Result, timed: Connection | None = None) -> Result:
    """A result with its assignments in hand, for one that the server may not keep."""
    result = Result(connection, info)
    result._load(timed or connection)
    return result


def _take_arrays(piece: pb.Assignments) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Its clusters and confidences. It is left without them."""
    piece.ClearField("first_row")
    clusters = from_varints(packed(piece, piece.CLUSTERS_FIELD_NUMBER))
    piece.ClearField("clusters")
    return clusters, np.frombuffer(packed(piece, piece.CONFIDENCES_FIELD_NUMBER), "<f4")


def _labels(responses: Iterable[bytes]) -> NDArray[np.int32]:
    return np.concatenate([_take_arrays(pb.Assignments.FromString(each))[0] for each in responses])
