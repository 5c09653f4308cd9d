"""One upload, over as many connections as it takes."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import grpc

from ._connection import Connection, new_request_id
from ._inputs import Input
from ._wire import field
from .v1 import dataset_pb2 as pb

# One column's name, or several.
Columns = str | int | Iterable[str | int] | None


def column_options(source: Input, choices: Mapping[str, Columns], types: Mapping[Any, str]) -> list[pb.ColumnOptions]:
    """`choices` has the columns of each flag of the command line, such as "ignore"."""
    settings: dict[str, dict[str, Any]] = {
        "id": {"role": pb.COLUMN_ROLE_ID},
        "label": {"role": pb.COLUMN_ROLE_LABEL},
        "weight": {"role": pb.COLUMN_ROLE_WEIGHT},
        "feature": {"role": pb.COLUMN_ROLE_FEATURE},
        "ignore": {"role": pb.COLUMN_ROLE_IGNORED},
        "show": {"shown": True},
        "hide": {"shown": False},
    }
    options = [
        pb.ColumnOptions(name=str(name), **settings[flag])
        for flag, names in choices.items() if names is not None
        for name in ([names] if isinstance(names, (str, int)) else names)
    ]
    options += [pb.ColumnOptions(name=str(name), type=enum_value(pb.ColumnType, "COLUMN_TYPE_", word))
                for name, word in types.items()]
    has_role = {each.name for each in options if each.role}
    has_type = {each.name for each in options if each.type or each.role in (pb.COLUMN_ROLE_ID, pb.COLUMN_ROLE_WEIGHT)}
    options += [pb.ColumnOptions(name=name, role=pb.COLUMN_ROLE_IGNORED)
                for name in source.index_columns if name not in has_role]
    options += [pb.ColumnOptions(name=name, type=pb.COLUMN_TYPE_CATEGORY)
                for name in source.categorical_columns if name not in has_type]
    return options


def enum_value(enum: Any, prefix: str, word: str) -> Any:
    """The value that the command line spells as `word`."""
    values = {name.removeprefix(prefix).lower().replace("_", "-"): value for name, value in enum.items()}
    values["auto"] = values.pop("unspecified")
    if word not in values:
        raise ValueError(f"{word!r} is not one of {', '.join(values)}.")
    return values[word]


def upload(
    connection: Connection, source: Input, header: pb.UploadHeader, options: pb.FileOptions | None
) -> pb.Dataset:
    header.request_id = new_request_id()
    header.parts.append(pb.UploadPart(file_name=source.name, options=options, size_bytes=source.size))
    part = header.parts[0]
    tried = False

    def requests(start: bytes, offset: int) -> Iterator[bytes]:
        yield start
        if source.chunks:
            yield from (field(pb.UploadDatasetRequest.DATA_FIELD_NUMBER, chunk) for chunk in source.chunks(offset))
        elif source.batches:
            yield from (field(pb.UploadDatasetRequest.ROWS_FIELD_NUMBER, rows) for rows in source.batches())
        yield pb.UploadDatasetRequest(end=pb.UploadEnd()).SerializeToString()

    def bytes_held() -> int:
        request = pb.GetUploadRequest(request_id=header.request_id)
        try:
            return sum(connection.method(request)(request, **connection.options()).received_bytes)
        except grpc.RpcError as failure:
            if failure.code() != grpc.StatusCode.NOT_FOUND:
                raise
            return 0

    def attempt() -> pb.Dataset:
        nonlocal tried
        if tried and source.chunks:
            part.offset = bytes_held()
        tried = True
        start = pb.UploadDatasetRequest(header=header).SerializeToString()
        (response,) = connection.send("/akin.v1.DatasetService/UploadDataset", requests(start, part.offset))
        return pb.Dataset.FromString(response)

    return connection.retry(attempt, headway=lambda: part.offset)
