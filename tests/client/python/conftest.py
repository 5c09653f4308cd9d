"""Real servers for the tests, which scripts/check-python runs with akin-server on the PATH."""

import os
import subprocess

import numpy as np
import pytest

import akin


class Server:
    def __init__(self, data_dir, *flags):
        self.command = ["akin-server", "--data-dir", data_dir, *flags]
        self.address = "127.0.0.1:0"
        self.start()

    def start(self):
        reading, writing = os.pipe()
        self.process = subprocess.Popen([*self.command, "--listen", self.address, "--ready-fd", str(writing)],
                                        pass_fds=[writing])
        os.close(writing)
        with os.fdopen(reading) as ready:
            words = ready.readline().split()
        assert words[0] == "ready", words
        self.address = words[1]

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "home"))
    for name in [name for name in os.environ if name.startswith("AKIN_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def start_server(tmp_path):
    servers = []

    def start(*flags):
        servers.append(Server(tmp_path / f"data{len(servers)}", *flags))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def client(server):
    with akin.connect(server.address) as client:
        yield client


@pytest.fixture
def blobs():
    """Rows around three distant points, and which of them each row is around."""
    truth = np.arange(300) % 3
    return 10 * np.eye(3)[truth] + np.random.default_rng(1).normal(size=(300, 3)), truth
