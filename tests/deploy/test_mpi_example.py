import copy
import os

import pytest
import yaml
from cluster import CHECKOUT, run
from test_pods import assert_clusters


def example_pods():
    job = yaml.safe_load((CHECKOUT / "deploy/examples/mpi-job.yaml").read_text())["spec"]
    pods = [{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": role.lower()}, "spec": each["template"]["spec"]}
            for role, each in job["mpiReplicaSpecs"].items()]
    return job, *pods


def test_the_examples_pods_are_restricted(release):
    release.create(*example_pods()[1:], dry_run="server")


@pytest.mark.skipif("AKIN_IMAGES" not in os.environ, reason="needs the worker's image, which check-image builds")
def test_two_ranks_are_started_over_ssh_and_run_a_job(release, node, tmp_path):
    release.install(server={"jobs": 0}, backup={"enabled": True},
                    workers={"enabled": True, "image": {"repository": "akin-worker"}})
    pods = release.pods()
    node.serve(pods["server"])

    # The operator's part: it gives the pods a key pair, and the launcher the ranks' names.
    job, launcher, rank = example_pods()
    run("ssh-keygen", "-q", "-t", "ecdsa", "-N", "", "-f", tmp_path / "key")
    keys = {"id_rsa": (tmp_path / "key").read_text(), "authorized_keys": (tmp_path / "key.pub").read_text()}
    release.add_secret("ssh", {**keys, "hostfile": "rank2 slots=1\nrank3 slots=1\n"})
    source = {"secret": {"name": "ssh", "items": [{"key": key, "path": key} for key in [*keys, "hostfile"]]}}
    for spec in (launcher["spec"], rank["spec"]):
        spec["volumes"].append({"name": "ssh", "projected": {"defaultMode": 0o640, "sources": [source]}})
        spec["containers"][0]["volumeMounts"].append({"name": "ssh", "mountPath": job["sshAuthMountPath"]})
    # Here the pods share one network, so mpirun must not find out that the ranks' addresses are its own.
    settings = {"orte_default_hostfile": f"{job['sshAuthMountPath']}/hostfile", "opal_if_do_not_resolve": "1",
                "oob_tcp_if_include": "lo", "btl": "self,tcp", "btl_tcp_if_include": "lo"}
    launcher["spec"]["containers"][0]["env"] += [
        {"name": f"OMPI_MCA_{name}", "value": settings[name]} for name in settings]

    for number in (2, 3):
        node.hosts.write_text(f"{node.hosts.read_text()}127.0.0.{number} rank{number}\n")
        pod = copy.deepcopy(rank)
        pod["spec"]["containers"][0]["args"] = ["-o", f"ListenAddress=127.0.0.{number}"]
        node.start(pod)
    node.start(launcher)
    assert_clusters(node, pods["backup"], "--method=kmeans")
    assert [process.log.read_text().count("Accepted publickey") for process in node.processes[1:3]] == [1, 1]
