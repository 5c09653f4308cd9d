"""Turns what a caller has into what the server reads: a file's bytes, or typed rows."""

import io
import os
import stat
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._wire import CHUNK_BYTES, CHUNK_ROWS, field, varints
from .v1.dataset_pb2 import DenseMatrix, Rows, SparseMatrix

# A path, an array, a sparse matrix, a data frame, or whatever NumPy or pandas makes one of.
Data = Any


@dataclass(frozen=True)
class Input:
    """Data in either form or both. Each can be read again, for a call that has to be repeated."""

    name: str
    # The bytes of a file from an offset on, and how many there are in all.
    chunks: Callable[[int], Iterator[bytes]] | None = None
    size: int | None = None
    # Serialized Rows messages.
    batches: Callable[[], Iterator[bytes]] | None = None
    # What a table says of its own columns.
    categorical_columns: Sequence[str] = ()
    index_columns: Sequence[str] = ()


def read(data: Data) -> Input:
    if isinstance(data, (str, os.PathLike)):
        return _file(Path(data).expanduser())
    if hasattr(data, "tocsr"):
        return _sparse(data.tocsr())
    if isinstance(data, np.ndarray) or not _is_table(data):
        array = np.asanyarray(data)
        if array.ndim == 0:
            raise TypeError(f"Cannot read rows from {type(data).__name__}. Pass a path, an array or a data frame.")
        if array.dtype.kind in "biufc":
            return _dense(array)
    from . import _tables  # Only tables need pandas, which is slow to import.

    return _tables.read_table(data)


def _is_table(data: Data) -> bool:
    if isinstance(data, (list, tuple)):
        return len(data) > 0 and isinstance(data[0], (str, Mapping))
    return isinstance(data, Mapping) or hasattr(data, "iloc") or hasattr(data, "to_pandas")


def _file(path: Path) -> Input:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise ValueError(f"{path} is not a regular file. Name one file, or read the data first.")
    name = path.name.encode(errors="replace").decode()
    with path.open("rb") as file:
        if file.read(4) == b"PAR1" and status.st_size > 8:
            file.seek(-4, os.SEEK_END)
            if file.read() == b"PAR1" or path.suffix == ".parquet":
                from . import _tables

                return _tables.read_parquet(path, name)

    def chunks(offset: int) -> Iterator[bytes]:
        with path.open("rb", buffering=0) as file:
            file.seek(offset)
            while chunk := file.read(CHUNK_BYTES):
                yield chunk

    return Input(name, chunks, status.st_size)


def _check_real(matrix: Data) -> None:
    if matrix.dtype.kind == "c":
        raise TypeError("Complex numbers cannot be clustered. Give their real and imaginary parts as columns.")


def _dense(array: NDArray[Any]) -> Input:
    """An array is uploaded as a .npy file, which keeps its type and can be resumed. It is never copied whole."""
    _check_real(array)
    if array.size == 0:
        raise ValueError(f"The array is empty: its shape is {array.shape}.")
    masked = isinstance(array, np.ma.MaskedArray)
    dtype = np.dtype(np.float64) if masked or array.itemsize > 8 else array.dtype.newbyteorder("=")
    width = array.size // len(array)
    file = io.BytesIO()
    description = {"descr": dtype.str, "fortran_order": False, "shape": (len(array), width)}
    np.lib.format.write_array_header_1_0(file, description)
    header = file.getvalue()

    def blocks(first_row: int, wanted: np.dtype[Any], most_rows: int) -> Iterator[bytes]:
        step = min(max(CHUNK_BYTES // (width * wanted.itemsize), 1), most_rows)
        for row in range(first_row, len(array), step):
            block: Any = array[row:row + step].astype(wanted, order="C", copy=False)
            yield (block.filled(np.nan) if masked else block).tobytes()

    def chunks(offset: int) -> Iterator[bytes]:
        if offset < len(header):
            yield header[offset:]
        first_row, skipped = divmod(max(offset - len(header), 0), width * dtype.itemsize)
        for block in blocks(first_row, dtype, len(array)):
            for start in range(skipped, len(block), CHUNK_BYTES):
                yield block[start:start + CHUNK_BYTES]
            skipped = 0

    def batches() -> Iterator[bytes]:
        single = dtype == np.float32
        number = DenseMatrix.FLOATS_FIELD_NUMBER if single else DenseMatrix.DOUBLES_FIELD_NUMBER
        shape = DenseMatrix(column_count=width).SerializeToString()
        for block in blocks(0, np.dtype("<f4" if single else "<f8"), CHUNK_ROWS):
            yield field(Rows.DENSE_FIELD_NUMBER, shape + field(number, block))

    return Input("array", chunks, len(header) + array.size * dtype.itemsize, batches)


def _sparse(matrix: Data) -> Input:
    _check_real(matrix)
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise ValueError(f"A sparse matrix needs rows and columns, but its shape is {matrix.shape}.")
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    starts = matrix.indptr
    shape = SparseMatrix(column_count=matrix.shape[1]).SerializeToString()

    def batches() -> Iterator[bytes]:
        first = 0
        while first < matrix.shape[0]:
            window = starts[first:first + CHUNK_ROWS + 1] - starts[first]
            count = max(int(np.searchsorted(window, CHUNK_BYTES // 8, "right")) - 1, 1)
            entries = slice(starts[first], starts[first + count])
            fields = [
                shape,
                field(SparseMatrix.ROW_SIZES_FIELD_NUMBER, varints(np.diff(window[:count + 1]))),
                field(SparseMatrix.COLUMNS_FIELD_NUMBER, varints(matrix.indices[entries])),
                field(SparseMatrix.VALUES_FIELD_NUMBER, matrix.data[entries].astype("<f4").tobytes()),
            ]
            yield field(Rows.SPARSE_FIELD_NUMBER, b"".join(fields))
            first += count

    return Input("sparse matrix", batches=batches)
