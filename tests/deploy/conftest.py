"""scripts/check-chart runs these tests. AKIN_IMAGES may name a folder with the file systems of built images."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from cluster import CHECKOUT, Cluster, Release, eventually, run
from node import Node


@pytest.fixture(scope="session")
def public_folder():
    """Unlike pytest's folders, the pods' user can enter this one."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    if run("ip", "route"):
        pytest.exit("These tests use fixed ports, so they need the network namespace of scripts/check-chart.")
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        eventually(lambda: cluster.kubectl("get", "--raw=/readyz"), seconds=120)
        yield cluster
    finally:
        cluster.stop()


@pytest.fixture(scope="session")
def images(public_folder):
    if built := os.environ.get("AKIN_IMAGES"):
        return {image.name: image for image in Path(built).iterdir()}
    server, worker = public_folder / "server", public_folder / "worker"
    run(CHECKOUT / "deploy/image/make-root", CHECKOUT / "build/bin", server)
    # The worker's image is a whole Debian, for which this one stands in.
    (worker / "bin").mkdir(parents=True)
    shutil.copy(CHECKOUT / "build/bin/akin-worker", worker / "bin")
    for name in ("usr", "lib", "lib64"):
        (worker / name).symlink_to(f"/{name}")
    return {"akin": server, "akin-worker": worker}


@pytest.fixture
def release(cluster):
    return Release(cluster)


@pytest.fixture
def node(release, images, public_folder):
    (public_folder / release.namespace).mkdir()
    node = Node(release, images, public_folder / release.namespace)
    yield node
    node.stop()
