import concurrent.futures
import fcntl
import os
import pickle
import signal
import subprocess
import sys

import grpc
import numpy as np
import pytest
from checks import same_partition

import akin
from akin.v1 import job_pb2, result_pb2

# A search that would go on for minutes.
ENDLESS = dict(k=50, method="kmeans-search", options={"effort": 1000})
NOISE = np.random.default_rng(5).normal(size=(5000, 8))


def jobs(client):
    return list(client.call(job_pb2.ListJobsRequest(), job_pb2.ListJobsResponse).jobs)


def test_the_labels_are_those_of_the_command_line(server, client, tmp_path):
    np.save(tmp_path / "rows.npy", NOISE)
    command = ["akin", "cluster", tmp_path / "rows.npy", "-k", "7", "--method", "kmeans", "--seed", "3",
               "--scale", "minmax", "--option", "restarts=2", "--server", server.address, "--out", "-"]
    expected = np.genfromtxt(subprocess.check_output(command, text=True).splitlines(), delimiter=",", names=True)
    result = client.cluster(NOISE, 7, method="kmeans", seed=3, scale="minmax", options={"restarts": 2})
    assert np.array_equal(result.labels, expected["cluster"])
    assert np.allclose(result.confidences, expected["confidence"], atol=1e-3)


def test_k_is_chosen_and_the_centers_are_the_clusters_means(client, blobs):
    points, truth = blobs
    result = client.cluster(points)
    assert same_partition(result.labels, truth)
    means = [points[result.labels == each].mean(axis=0) for each in range(3)]
    assert np.allclose(result.centers()[1], means, atol=1e-4)


def test_a_dataset_can_be_an_option(client, blobs):
    points, truth = blobs
    result = client.cluster(points, 3, method="kmeans", options={"initial_centers": client.upload(10 * np.eye(3))})
    assert np.array_equal(result.labels, truth)


def test_only_what_is_kept_outlasts_the_client(server, client, blobs):
    points, truth = blobs
    with akin.connect(server.address) as brief:
        passing, kept = brief.cluster(points, 3), brief.cluster(points, 3, keep=True)
    assert same_partition(passing.labels, truth)
    assert [dataset.name for dataset in client.datasets()] == [kept.info.dataset]
    assert np.array_equal(client.result(kept.name).labels, kept.labels)
    client.delete(kept.info.dataset, force=True)
    assert client.datasets() == []


def test_forgotten_results_do_not_pile_up(client, blobs):
    for _ in range(4):
        client.cluster(blobs[0], 3, method="kmeans")
    assert len(client.datasets()) == 1


def test_a_timeout_cancels_the_job_and_spares_the_callers_dataset(client):
    dataset = client.upload(NOISE)
    with pytest.raises(akin.Error) as failure:
        client.cluster(dataset, **ENDLESS, timeout=0.3)
    assert failure.value.code == grpc.StatusCode.DEADLINE_EXCEEDED
    assert (jobs(client), len(client.datasets())) == ([], 1)


def test_ctrl_c_cancels_the_job(client):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job starts with it ignored.
    with pytest.raises(KeyboardInterrupt):
        client.cluster(NOISE, **ENDLESS, on_progress=lambda stage, fraction: os.kill(os.getpid(), signal.SIGINT))
    assert (jobs(client), client.datasets()) == ([], [])


def test_a_job_that_somebody_cancels_raises(client):
    def cancel(stage, fraction):
        client.call(job_pb2.CancelJobRequest(name=jobs(client)[0].name), job_pb2.Job)

    with pytest.raises(akin.Error, match="was cancelled") as failure:
        client.cluster(NOISE, **ENDLESS, on_progress=cancel)
    assert pickle.loads(pickle.dumps(failure.value)).code == grpc.StatusCode.CANCELLED


def test_a_failed_job_raises_its_cause(client):
    pairs = client.upload({"left": [0, 0, 1], "right": [1, 2, 2], "verdict": ["different"] * 3})
    with pytest.raises(akin.Error, match="constraint"):
        client.cluster(NOISE[:10], 2, method="cop-kmeans", options={"constraints": pairs})


def test_threads_share_a_client(client, blobs):
    points, truth = blobs
    with concurrent.futures.ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda size: client.cluster(points[:size], 3), range(90, 98)))
    assert all(same_partition(result.labels, truth[:size]) for size, result in enumerate(results, 90))


def test_with_no_address_a_private_server_comes_and_goes(blobs, tmp_path):
    assert same_partition(akin.cluster(blobs[0], 3), blobs[1])
    with open(tmp_path / "home/akin/server.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_the_private_server_is_shared_with_the_command_line_and_revived(tmp_path, blobs):
    data_dir = tmp_path / ("deep" * 40)
    with akin.connect(data_dir=data_dir) as client:
        client.upload(blobs[0], display_name="from Python")
        assert "from Python" in subprocess.check_output(["akin", "datasets", "list", "--data-dir", data_dir], text=True)
        os.kill(int((data_dir / "start.lock").read_text()), signal.SIGKILL)
        assert [dataset.display_name for dataset in client.datasets()] == ["from Python"]


def test_a_script_that_never_closes_its_client_leaves_nothing():
    script = "import akin; result = akin.connect().cluster([[0.5], [9.5]], 2); print(sorted(result.labels.tolist()))"
    run = subprocess.run([sys.executable, "-W", "error::ResourceWarning", "-c", script], capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("[0, 1]\n", "")
    with akin.connect() as client:
        assert client.datasets() == []


def test_a_private_server_that_cannot_start_says_why(tmp_path, monkeypatch):
    (tmp_path / "akin.db").write_text("not a database" * 100)
    with pytest.raises(akin.Error, match="akin.db is damaged"):
        akin.connect(data_dir=tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(akin.Error, match="akin-server is not on the PATH"):
        akin.connect()


def test_labels_and_confidences_are_those_of_the_messages_at_any_k(client):
    points = np.random.default_rng(0).standard_normal((70_000, 2))
    result = client.cluster(points, 300, method="kmeans", options={"max_iterations": 1})
    pages = client._connection.pages(result_pb2.ListAssignmentsRequest(parent=result.name),
                                     result_pb2.ListAssignmentsResponse)
    pieces = [page.assignments for page in pages]
    assert result.labels.tolist() == [cluster for piece in pieces for cluster in piece.clusters]
    assert result.confidences.tolist() == [value for piece in pieces for value in piece.confidences]
    assert result.labels.max() == 299
