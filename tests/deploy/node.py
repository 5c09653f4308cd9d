"""Stands in for a kubelet: runs a pod's containers as their user, with their volumes, on a read-only image."""

import os
import signal
import subprocess
import tempfile
from pathlib import Path

import grpc
from cluster import eventually

ENTRYPOINTS = {"akin": "akin-server", "akin-worker": "akin-worker"}
SERVING = b"\x08\x01"


class Node:
    def __init__(self, release, images, folder):
        self.release, self.images, self.folder = release, images, folder
        self.processes = []
        self.hosts = folder / "hosts"
        self.hosts.write_text(f"127.0.0.1 localhost akin akin.{release.namespace}.svc\n")

    def start(self, pod, command=None):
        """Runs the init containers, and starts the main one, or else `command` in its place."""
        spec = pod["spec"]
        secrets = self.release.secrets()
        volumes = {each["name"]: self._volume(each, spec["securityContext"], secrets) for each in spec["volumes"]}
        for container in spec.get("initContainers", []):
            output_of(self._start(container, spec["securityContext"], volumes))
        (container,) = spec["containers"]
        if command:
            container = {**container, "command": command, "args": []}
        return self._start(container, spec["securityContext"], volumes)

    def run(self, pod, *command):
        return output_of(self.start(pod, list(command)))

    def serve(self, pod):
        """Starts a pod, and returns once all its probes pass."""
        process = self.start(pod)
        for kind in ("startup", "readiness", "liveness"):
            port = pod["spec"]["containers"][0][f"{kind}Probe"]["grpc"]["port"]
            eventually(lambda: process.poll() is not None or _probe(port))
            assert process.poll() is None, process.log.read_text()
        return process

    def adopt(self, process, log):
        """The process ends with the test, whose report then has its log."""
        process.log = log
        self.processes.append(process)
        return process

    def claim(self, name):
        return self.folder / f"claim-{name}"

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()
            print(process.log.read_text())

    def _volume(self, volume, ids, secrets):
        claim = volume.get("persistentVolumeClaim")
        path = self.claim(claim["claimName"]) if claim else Path(tempfile.mkdtemp(dir=self.folder))
        path.mkdir(exist_ok=True)
        os.chown(path, 0, ids["fsGroup"])
        path.chmod(0o2775)
        for source in volume.get("projected", {}).get("sources", []):
            for item in source["secret"]["items"]:
                file = path / item["path"]
                file.write_text(secrets[source["secret"]["name"]][item["key"]])
                file.chmod(volume["projected"]["defaultMode"])
        return path

    def _start(self, container, ids, volumes):
        assert container["securityContext"]["readOnlyRootFilesystem"]
        image = container["image"].partition(":")[0]
        root = self.images[image]
        sandbox = ["bwrap", "--unshare-pid", "--as-pid-1", "--die-with-parent", "--proc", "/proc", "--dev", "/dev",
                   "--ro-bind", "/sys", "/sys", "--ro-bind", self.hosts, "/etc/hosts"]
        # Mount points cannot be made in a read-only folder, so the root is put together from the image's parts.
        for part in [*root.glob("etc/*"), *(root / name for name in ("usr", "bin", "lib", "lib64"))]:
            if part.name != "hosts" and part.exists():
                sandbox += ["--ro-bind", part, Path("/") / part.relative_to(root)]
        for mount in container["volumeMounts"]:
            sandbox += ["--ro-bind" if mount.get("readOnly") else "--bind", volumes[mount["name"]], mount["mountPath"]]
        command = container.get("command", [ENTRYPOINTS[image]]) + container.get("args", [])
        environment = {"PATH": "/usr/bin:/bin", **{each["name"]: each["value"] for each in container.get("env", [])}}
        log = self.folder / f"{len(self.processes)}.log"
        with open(log, "w") as output:
            process = subprocess.Popen([*sandbox, "--remount-ro", "/", "--", *command], env=environment, cwd="/",
                                       user=ids["runAsUser"], group=ids["runAsGroup"], extra_groups=[ids["fsGroup"]],
                                       stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        return self.adopt(process, log)


def output_of(process):
    if process.wait(60) != 0:
        raise RuntimeError(process.log.read_text())
    return process.log.read_text()


def terminate(process):
    """Sends SIGTERM to the container's first process, which has to end well within Kubernetes' grace."""
    os.kill(int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()), signal.SIGTERM)
    assert process.wait(30) == 0


def _probe(port):
    with grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
        assert channel.unary_unary("/grpc.health.v1.Health/Check")(b"", timeout=1) == SERVING
