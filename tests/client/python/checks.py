from akin.v1 import dataset_pb2


def same_partition(labels, truth):
    return len(labels) == len(truth) and len(set(zip(labels, truth))) == len(set(labels)) == len(set(truth))


def stored_rows(client, dataset, indexes=()):
    """The cells' texts as the server has them, with None for a missing one."""
    request = dataset_pb2.ListRowsRequest(parent=dataset.name, indexes=indexes)
    rows = client.call(request, dataset_pb2.ListRowsResponse).rows
    return [[None if cell.missing else cell.text for cell in row.cells] for row in rows]
