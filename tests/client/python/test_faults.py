import contextlib
import json
import math
import socket
import threading
import time

import grpc
import numpy as np
import pandas as pd
import pytest
from checks import stored_rows

import akin
from akin.v1 import campaign_pb2


class Relay:
    """Passes connections on to a server, and cuts one when `allowance` bytes have gone in that direction."""

    def __init__(self, address):
        self.server = ("127.0.0.1", int(address.rpartition(":")[2]))
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.allowance = {"up": math.inf, "down": math.inf}
        self.passed = {"up": 0, "down": 0}
        self.cuts = 0
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with self.listener, contextlib.suppress(OSError):
            while True:
                near, far = self.listener.accept()[0], socket.create_connection(self.server)
                for ends in [(near, far, "up"), (far, near, "down")]:
                    threading.Thread(target=self.pump, args=ends, daemon=True).start()

    def pump(self, source, sink, direction):
        with source, contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                self.allowance[direction] -= len(data)
                if self.allowance[direction] < 0:
                    self.allowance[direction] = math.inf
                    self.cuts += 1
                    break
                self.passed[direction] += len(data)
                sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def relay(server):
    relay = Relay(server.address)
    yield relay
    relay.listener.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def relayed(relay):
    with akin.connect(relay.address) as client:
        yield client


@pytest.mark.parametrize("from_file", [False, True])
def test_an_upload_goes_on_from_where_it_was_cut(relay, relayed, tmp_path, from_file):
    array = np.arange(4_200_000).reshape(-1, 7)
    np.save(tmp_path / "rows.npy", array)
    relay.allowance["up"] = 0.9 * array.nbytes
    dataset = relayed.upload(tmp_path / "rows.npy" if from_file else array)
    assert relay.cuts == 1 and relay.passed["up"] < 1.7 * array.nbytes
    rows = range(0, len(array), 10_007)
    assert [json.loads(cell) for cell, in stored_rows(relayed, dataset, rows)] == array[rows].tolist()


def test_typed_rows_start_over(relay, relayed):
    relay.allowance["up"] = 500_000
    assert relayed.upload(pd.DataFrame({"x": np.arange(80_000) / 2})).row_count == 80_000
    assert relay.cuts == 1


def test_a_call_whose_reply_is_lost_takes_effect_once(relay, relayed, blobs):
    dataset = relayed.upload(blobs[0])
    request = campaign_pb2.CreateCampaignRequest(campaign={"dataset": dataset.name, "instructions": "x" * 5000})
    relay.allowance["down"] = 2000
    relayed.call(request, campaign_pb2.Campaign)
    assert (relay.cuts, len(relayed.campaigns()), request.request_id) == (1, 1, "")


def test_labels_go_on_from_where_they_were_cut(relay, relayed, client):
    frame = pd.DataFrame({"id": np.arange(200_000), "x": np.arange(200_000) % 2 + 0.5})
    whole = client.cluster(frame, 2, method="kmeans")
    result = relayed.result(whole.name)
    relay.allowance["down"] = 2_000_000
    assert np.array_equal(result.labels == result.labels[0], frame.x == 0.5)
    assert (relay.cuts, result.ids) == (1, [str(each) for each in frame.id])


def test_a_campaign_outlasts_a_crash_of_the_server(server, client, blobs):
    points, truth = blobs
    asked = []

    def answer(left, right):
        asked.append(left)
        if len(asked) == 3:
            server.kill()
            threading.Timer(0.2, server.start).start()
        return truth[left.index] == truth[right.index]

    campaign = client.start_campaign(points, 3)
    assert campaign.ask(answer, 6) == len(campaign.history()) == 6


def test_an_absent_server_is_waited_for_only_once_it_has_answered(server):
    with akin.connect(server.address, retry_window=0.3) as client:
        server.kill()
        start = time.monotonic()
        with pytest.raises(akin.Error) as failure:
            client.datasets()
    assert failure.value.code == grpc.StatusCode.UNAVAILABLE and time.monotonic() - start >= 0.3
    with pytest.raises(akin.Error, match=f"runs at {server.address} without TLS"):
        akin.connect(server.address, retry_window=math.inf)


def test_web_address_is_refused_as_a_server():
    with pytest.raises(ValueError, match="HOST:PORT"):
        akin.connect("http://127.0.0.1:0")
