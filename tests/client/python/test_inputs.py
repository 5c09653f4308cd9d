import datetime
import decimal
import gzip
import json

import grpc
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from checks import same_partition, stored_rows

import akin
from akin.v1 import dataset_pb2 as pb


@pytest.mark.parametrize("convert", [
    np.asarray,
    np.asfortranarray,
    lambda points: points.astype(np.float32),
    lambda points: points.astype(">i2"),
    lambda points: points.astype(np.longdouble),
    lambda points: points > 5,
    lambda points: np.repeat(points, 2, axis=1)[:, ::2],
    lambda points: points.reshape(-1, 1, 3),
    lambda points: points.astype(object),
    np.ndarray.tolist,
    scipy.sparse.csr_matrix,
    scipy.sparse.coo_array,
    pd.DataFrame,
    lambda points: dict(zip("xyz", points.T)),
    lambda points: [dict(zip("xyz", row)) for row in points],
])
def test_every_form_of_the_rows_is_clustered_and_predicted(client, blobs, convert):
    points, truth = blobs
    result = client.cluster(convert(points), 3, method="kmeans-search")
    assert same_partition(result.labels, truth)
    assert list(result.predict(convert(points[::-1]))) == list(result.labels[::-1])


def test_an_array_of_many_messages_is_stored_exactly(client):
    array = np.random.default_rng(2).integers(-1000, 1000, size=(7, 100_000)).T
    rows = [0, 18_724, 18_725, 99_999]
    assert [json.loads(cell) for cell, in stored_rows(client, client.upload(array), rows)] == array[rows].tolist()


def test_a_row_may_be_longer_than_a_message(client):
    dataset = client.upload(np.ones((2, 2_500_000)))
    assert (dataset.row_count, dataset.columns[0].width) == (2, 2_500_000)


def test_masked_values_are_missing(client):
    dataset = client.upload(np.ma.masked_equal([[1, 2], [-1, 4], [5, -1]], -1))
    assert dataset.columns[0].missing_count == 2


def test_a_sparse_matrix_of_many_messages_is_stored_exactly(client):
    random = np.random.default_rng(3)
    shape, count = (100_000, 3_000_000), 300_000
    places = random.integers(shape[0], size=count), random.integers(shape[1], size=count)
    matrix = scipy.sparse.csr_matrix((random.integers(1, 9, size=count), places), shape)
    rows = [0, 99_999, *random.integers(shape[0], size=30)]
    expected = [" ".join(f"{column}:{value}" for column, value in zip(matrix[row].indices, matrix[row].data))
                for row in rows]
    assert [cell or "" for cell, in stored_rows(client, client.upload(matrix), rows)] == expected


def test_repeated_sparse_entries_add_up_and_the_callers_matrix_stays(client):
    matrix = scipy.sparse.csr_matrix(([1.0, 2.0, 4.0], [5, 2, 5], [0, 3]), (1, 6))
    assert stored_rows(client, client.upload(matrix)) == [["2:2 5:5"]]
    assert list(matrix.indices) == [5, 2, 5]


def test_each_kind_of_column_keeps_its_meaning(client):
    frame = pd.DataFrame({
        "tiny": [1.2345678901234e-20, np.nan],
        "count": pd.array([7, None], "Int64"),
        "order_id": [2**62 + 1, 2**62 + 2],
        "zone": pd.Categorical([10, None]),
        "paid": [True, False],
        "when": pd.to_datetime(["2024-01-31 12:30:00.25+01:00", None]),
        "day": [datetime.date(2024, 2, 29), None],
        "wait": pd.to_timedelta(["90s", None]),
        "price": [decimal.Decimal("1.50"), pd.NA],
        "note": ['é, "q"\nnew line', None],
        "vector": [np.array([1, 2.5], np.float32), None],
        "tags": [["a", "b"], []],
    })
    dataset = client.upload(frame)
    first, second = stored_rows(client, dataset)
    assert float(first[0]) == 1.2345678901234e-20
    assert first[1:] == ["7", str(2**62 + 1), "10", "true", "2024-01-31 12:30:00.250000+01:00", "2024-02-29", "90",
                         "1.50", 'é, "q"\nnew line', "[1, 2.5]", "a, b"]
    assert second == [None, None, str(2**62 + 2), None, "false", *[None] * 7]
    types = "NUMBER NUMBER ID CATEGORY CATEGORY DATE DATE NUMBER NUMBER CATEGORY EMBEDDING CATEGORY".split()
    assert [pb.ColumnType.Name(column.type) for column in dataset.columns] == [f"COLUMN_TYPE_{name}" for name in types]


def test_a_row_with_nothing_in_it_keeps_its_place(client):
    labels = client.cluster(pd.Series([0.5, None, 0.6, 100.5, 0.4], name="x"), 2).labels
    assert same_partition(labels[[0, 2, 3, 4]], [0, 0, 1, 0])


def test_a_named_index_is_shown_but_is_no_feature(client):
    frame = pd.DataFrame({"x": [0.5, 9.5]}, index=pd.Index(["ash", "elm"], name="tree"))
    assert [(each.name, each.role) for each in client.upload(frame).columns] == [
        ("tree", pb.COLUMN_ROLE_IGNORED), ("x", pb.COLUMN_ROLE_FEATURE)]
    assert client.cluster(frame, 2, id="tree").ids == ["ash", "elm"]


def test_columns_get_the_roles_and_types_that_are_given(client):
    frame = pd.DataFrame({0: [1.5, 2.5], "kind": pd.Categorical("a b".split()), "w": [1, 2], "zip": [11, 12]})
    columns = client.upload(frame, ignore=0, label="kind", weight="w", hide=["w"], types={"zip": "category"}).columns
    assert [each.role for each in columns] == [
        pb.COLUMN_ROLE_IGNORED, pb.COLUMN_ROLE_LABEL, pb.COLUMN_ROLE_WEIGHT, pb.COLUMN_ROLE_FEATURE]
    assert (columns[2].shown, columns[3].type) == (False, pb.COLUMN_TYPE_CATEGORY)


def test_appended_rows_make_a_new_revision(client):
    frame = pd.DataFrame({"x": [1.5, 2.5], "kind": pd.Categorical(["a", "b"])})
    dataset = client.upload(frame.iloc[:1], append_to=client.upload(frame))
    assert (dataset.revision, stored_rows(client, dataset, [2])) == (2, [["1.5", "a"]])


def test_a_list_of_texts_is_clustered_by_its_words(client):
    texts = [f"{words} number {index}" for index in range(20) for words in ("cats purr softly", "stocks fell sharply")]
    assert same_partition(client.cluster(texts, 2).labels, [0, 1] * 20)


@pytest.mark.parametrize("convert", [np.asarray, pd.DataFrame, lambda values: scipy.sparse.csr_matrix(values[:, None])])
def test_more_rows_are_predicted_than_one_request_takes(client, convert):
    result = client.cluster(convert(np.array([0.5, 0.5, 9.5, 9.5])), 2, method="kmeans")
    high = np.random.default_rng(4).random(70_000) < 0.5
    assert np.array_equal(result.predict(convert(9.0 * high)) == result.labels[2], high)


def test_a_file_is_read_by_the_server(client, tmp_path):
    path = tmp_path / "rows.csv.gz"
    path.write_bytes(gzip.compress(b"x;y\n0,5;1\n9,5;none\n0,6;1\n9,4;8\n"))
    result = client.cluster(client.upload(path, file_options=pb.FileOptions(missing_values=["none"])), 2)
    assert same_partition(result.labels, [0, 1, 0, 1])
    assert list(result.predict(str(path))) == list(result.labels)


def test_a_parquet_file_is_read_in_batches(client, tmp_path):
    pyarrow = pytest.importorskip("pyarrow")
    parquet = pytest.importorskip("pyarrow.parquet")
    truth = np.arange(20_000) % 2
    table = pyarrow.table({
        "key": [None, *range(2**60 + 1, 2**60 + len(truth))],
        "size": [{"width": 0.5 + kind} for kind in truth.tolist()],
        "kind": pyarrow.array(np.array(["ash", "elm"])[truth]).dictionary_encode(),
        "vector": list(np.eye(2)[truth]),
    })
    parquet.write_table(table, path := tmp_path / "rows.parquet", row_group_size=7_000)
    dataset = client.upload(path, ignore="key", label="kind")
    assert [column.name for column in dataset.columns] == ["key", "size.width", "kind", "vector"]
    assert stored_rows(client, dataset, [0, 1, 19_999]) == [
        [None, "0.5", "ash", "[1, 0]"],
        [str(2**60 + 1), "1.5", "elm", "[0, 1]"],
        [str(2**60 + 19_999), "1.5", "elm", "[0, 1]"]]
    result = client.cluster(dataset, 2, method="kmeans")
    assert same_partition(result.labels, truth)
    assert np.array_equal(result.predict(path), result.labels)
    assert np.array_equal(result.predict(table.slice(0, 10)), result.labels[:10])

    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ValueError, match="rows.parquet is a damaged Parquet file"):
        client.upload(path)


@pytest.mark.parametrize("data, error, message", [
    ("absent.csv", FileNotFoundError, "absent.csv"),
    (".", ValueError, "not a regular file"),
    (None, TypeError, "Cannot read rows from NoneType"),
    (np.empty((0, 3)), ValueError, "empty"),
    (np.array([1j]), TypeError, "Complex"),
    (np.array([[1, np.inf], [2, 3]]), akin.Error, "row 0"),
    (pd.DataFrame({"x": []}), akin.Error, "no rows"),
    (pd.DataFrame({"x": [1.5] * 20_000 + [{}]}), ValueError, 'Column "x": a cell cannot be a dict'),
])
def test_bad_input_is_named_and_nothing_is_stored(client, data, error, message):
    with pytest.raises(error, match=message):
        client.cluster(data, 2)
    assert client.datasets() == []


def test_the_servers_refusal_comes_with_its_code(client):
    with pytest.raises(akin.Error, match='no column "y"') as refusal:
        client.upload({"x": [1.5]}, label="y")
    assert refusal.value.code == grpc.StatusCode.INVALID_ARGUMENT
