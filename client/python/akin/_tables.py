"""Data frames and Parquet files as typed rows, encoded a column at a time."""

import datetime
import itertools
import numbers
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._inputs import Data, Input
from ._wire import CHUNK_BYTES, HEAD_BYTES, as_list, field, heads
from .v1.dataset_pb2 import Record, Rows, Value, Vector

try:
    import pandas as pd
except ImportError as error:
    raise ImportError("Tables need pandas, and Parquet files need pyarrow too: install akin[parquet].") from error

# Larger whole numbers, which are often ids, go as text, since a double would round them.
_EXACT_INTEGERS = 2**53
_LONGEST_FIELD = 2**28
_MISSING = field(Record.VALUES_FIELD_NUMBER, b"")
# How a cell that holds a number starts. Its eight bytes follow.
_NUMBER_HEAD = Record(values=[Value(number=0)]).SerializeToString()[:-8]
_NUMBER = np.dtype([("head", f"S{len(_NUMBER_HEAD)}"), ("value", "<f8")])


def read_table(data: Data) -> Input:
    if isinstance(data, (list, tuple)) and isinstance(data[0], str):
        data = {"text": data}
    if hasattr(data, "to_pandas"):
        data = _from_arrow(data) if hasattr(data, "from_batches") else data.to_pandas()
    frame = pd.DataFrame(data)
    return _input("data frame", frame, lambda: [frame])


def read_parquet(path: Path, name: str) -> Input:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError as error:
        raise ImportError(f"{path} is a Parquet file, which needs pyarrow: install akin[parquet].") from error

    def frames() -> Iterator[pd.DataFrame]:
        with pyarrow.parquet.ParquetFile(path) as file:
            for batch in file.iter_batches(batch_size=1 << 14):
                yield _from_arrow(pyarrow.Table.from_batches([batch]))

    try:
        schema = pyarrow.parquet.read_schema(path)
    except pyarrow.ArrowInvalid as error:
        raise ValueError(f"{path} is a damaged Parquet file: {error}") from error
    return _input(name, _from_arrow(schema.empty_table()), frames)


def _from_arrow(table: Any) -> pd.DataFrame:
    """The members of structs become columns, named like "user.age"."""
    while (flatter := table.flatten()).schema != table.schema:
        table = flatter
    return table.to_pandas(integer_object_nulls=True)


def _input(name: str, sample: pd.DataFrame, frames: Callable[[], Iterable[pd.DataFrame]]) -> Input:
    """`sample` has the columns that all of `frames` have."""
    # pandas' own row numbers say nothing, but an index that somebody has named is worth showing.
    levels = [level for level in sample.index.names if level is not None and level not in sample.columns]
    if isinstance(sample.index, pd.RangeIndex):
        levels = []
    names = Rows(column_names=[str(column) for column in [*levels, *sample.columns]]).SerializeToString()

    def batches() -> Iterator[bytes]:
        empty = True
        for frame in frames():
            for records in _records(frame, levels):
                empty = False
                yield names + records
        if empty:
            yield names

    categorical = [str(column) for column, dtype in sample.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)]
    return Input(name, batches=batches, categorical_columns=categorical, index_columns=[*map(str, levels)])


def _records(frame: pd.DataFrame, levels: list[Any]) -> Iterator[bytes]:
    """As many at a time as suit a message."""
    step = min(max((1 << 20) // max(frame.shape[1], 1), 1), 1 << 13)
    for first in range(0, len(frame), step):
        block = frame.iloc[first:first + step]
        pieces = [piece for level in levels for piece in _cells(pd.Series(block.index.get_level_values(level)))]
        start = 0
        for numeric, run in itertools.groupby(_holds_doubles(block)):
            columns = block.iloc[:, start:start + len(list(run))]
            start += columns.shape[1]
            if numeric:
                pieces.append(_numbers(columns.to_numpy(np.float64, na_value=np.nan)))
            else:
                pieces += [piece for _, column in columns.items() for piece in _cells(column)]
        yield from _joined(pieces, len(block))


def _joined(pieces: list[list[bytes]], rows: int) -> Iterator[bytes]:
    """Each list has one piece of every record."""
    sizes = sum(map(_sizes, pieces), np.zeros(rows, np.int64))
    if sizes.max() >= _LONGEST_FIELD:
        raise ValueError(f"A row has {sizes.max() >> 20} MiB, which is more than the server takes. Shorten it.")
    pieces = [as_list(heads(Rows.RECORDS_FIELD_NUMBER, sizes)), *pieces]
    in_order = [b""] * (rows * len(pieces))
    for place, piece in enumerate(pieces):
        in_order[place::len(pieces)] = piece
    ends = np.cumsum(sizes + HEAD_BYTES)
    first = 0
    while first < rows:
        room = (ends[first - 1] if first else 0) + CHUNK_BYTES
        end = max(int(np.searchsorted(ends, room, "right")), first + 1)
        yield b"".join(in_order[first * len(pieces):end * len(pieces)])
        first = end


def _sizes(pieces: list[bytes]) -> NDArray[np.int64]:
    return np.fromiter(map(len, pieces), np.int64, len(pieces))


def _holds_doubles(block: pd.DataFrame) -> Iterator[bool]:
    for position, dtype in enumerate(block.dtypes):
        if dtype.kind in "iu" and getattr(dtype, "itemsize", 8) == 8:
            yield not (np.abs(block.iloc[:, position].to_numpy(np.float64, na_value=0)) >= _EXACT_INTEGERS).any()
        else:
            yield dtype.kind in "iuf"


def _numbers(values: NDArray[np.float64]) -> list[bytes]:
    """The cells of each row, joined."""
    cells = np.empty(values.shape, _NUMBER)
    cells["head"] = _NUMBER_HEAD
    cells["value"] = values
    return as_list(cells.view(np.uint8))


def _cells(column: pd.Series) -> list[list[bytes]]:
    """The cells, in one piece each or in two."""
    try:
        if not isinstance(column.dtype, pd.CategoricalDtype) and pd.api.types.infer_dtype(column) == "string":
            texts = [*map(str.encode, column.to_numpy(object, na_value=""))]  # The server takes "" for missing.
            sizes = _sizes(texts)
            both = heads(Record.VALUES_FIELD_NUMBER, sizes + HEAD_BYTES), heads(Value.TEXT_FIELD_NUMBER, sizes)
            return [as_list(np.hstack(both)), texts]
        # Python takes 1, 1.0 and True for one value, and cannot compare vectors.
        if column.dtype == object:
            return [[_cell(value) for value in column]]
        codes, distinct = pd.factorize(column)
        cells = [*map(_cell, distinct), _MISSING]
        return [[cells[code] for code in codes.tolist()]]
    except (TypeError, ValueError) as error:
        raise ValueError(f'Column "{column.name}": {error}. Convert the column, or drop it.') from error


def _cell(value: Any) -> bytes:
    if isinstance(value, str):
        return field(Record.VALUES_FIELD_NUMBER, field(Value.TEXT_FIELD_NUMBER, value.encode()))
    if isinstance(value, (list, tuple, np.ndarray)):
        return _list_cell(value)
    if pd.isna(value):
        return _MISSING
    if isinstance(value, (bool, np.bool_)):
        return _cell("true" if value else "false")
    if isinstance(value, (datetime.timedelta, np.timedelta64)):
        return _cell(pd.Timedelta(value).total_seconds())
    if isinstance(value, Decimal) or (isinstance(value, numbers.Integral) and abs(int(value)) >= _EXACT_INTEGERS):
        return _cell(str(value))
    if isinstance(value, numbers.Real):
        return Record(values=[Value(number=float(value))]).SerializeToString()
    if isinstance(value, bytes):
        return _cell(value.decode())
    if isinstance(value, (dict, set, numbers.Complex)):
        raise TypeError(f"a cell cannot be a {type(value).__name__}")
    return _cell(str(value))


def _list_cell(items: Any) -> bytes:
    if len(items) == 0:
        return _MISSING
    if isinstance(items[0], str):
        return _cell(", ".join(map(str, items)))
    vector = field(Vector.VALUES_FIELD_NUMBER, np.asarray(items, "<f8").tobytes())
    return field(Record.VALUES_FIELD_NUMBER, field(Value.VECTOR_FIELD_NUMBER, vector))
