"""A real kube-apiserver on loopback, and releases of the chart in it."""

import base64
import json
import secrets
import subprocess
import time
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
API_SERVER = "https://127.0.0.1:6443"


def run(*command, input=None):
    done = subprocess.run(command, input=input, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(map(str, command))}: {done.stderr}")
    return done.stdout


def eventually(attempt, seconds=60):
    """Repeats `attempt` until it raises nothing."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return attempt()
        except Exception:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def certificate(stem, name):
    """Writes STEM.crt, which is its own authority, and STEM.key."""
    run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}", "-addext",
        f"subjectAltName=DNS:{name},IP:127.0.0.1", "-out", f"{stem}.crt", "-keyout", f"{stem}.key")
    return Path(f"{stem}.crt"), Path(f"{stem}.key")


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.certificate, key = certificate(folder / "api", "localhost")
        self.token = secrets.token_hex()
        (folder / "tokens.csv").write_text(f"{self.token},tester,1,system:masters\n")
        self.config = folder / "kubeconfig"
        self.config.write_text(json.dumps({
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "clusters": [{"name": "test", "cluster": {"server": API_SERVER, "certificate-authority": "api.crt"}}],
            "users": [{"name": "test", "user": {"token": self.token}}],
        }))
        self.config.chmod(0o600)
        self.processes = []
        self.start("etcd", f"--data-dir={folder}/etcd")
        self.start("kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--bind-address=127.0.0.1",
                   "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", f"--tls-private-key-file={key}",
                   f"--tls-cert-file={self.certificate}", f"--token-auth-file={folder}/tokens.csv",
                   "--authorization-mode=RBAC", "--service-cluster-ip-range=10.96.0.0/16",
                   "--service-account-issuer=test", f"--service-account-key-file={key}",
                   f"--service-account-signing-key-file={key}")

    def start(self, program, *arguments):
        with open(self.folder / f"{program}.log", "w") as log:
            self.processes.append(subprocess.Popen([program, *arguments], stdout=log, stderr=log))
        return self.processes[-1]

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()

    def kubectl(self, *arguments, input=None):
        return run("kubectl", f"--kubeconfig={self.config}", f"--cache-dir={self.folder}", *arguments, input=input)


class Release:
    """The chart in a namespace of its own that enforces the "restricted" Pod Security level."""

    def __init__(self, cluster, name="akin"):
        self.cluster, self.name, self.namespace = cluster, name, f"test-{secrets.token_hex(4)}"
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.namespace, "labels": labels}},
                    {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}})

    def kubectl(self, *arguments, input=None):
        return self.cluster.kubectl("-n", self.namespace, *arguments, input=input)

    def helm(self, *arguments, input=None):
        return run("helm", f"--kubeconfig={self.cluster.config}", "-n", self.namespace, *arguments, input=input)

    def install(self, **values):
        self.helm("upgrade", "--install", self.name, CHECKOUT / "deploy/helm/akin", "--values=-",
                  input=json.dumps({"image": {"repository": "akin"}, **values}))

    def create(self, *objects, dry_run="none"):
        self.kubectl("create", f"--dry-run={dry_run}", "-f-", input="\n".join(map(json.dumps, objects)))

    def add_secret(self, name, contents):
        self.create({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": contents})

    def get(self, kinds):
        return json.loads(self.kubectl("get", kinds, "-ojson"))["items"]

    def secrets(self):
        return {each["metadata"]["name"]: {key: base64.b64decode(data).decode() for key, data in each["data"].items()}
                for each in self.get("secrets") if not each["type"].startswith("helm.sh/")}

    def pods(self):
        """The pods that the controllers would make, by component."""
        pods = {}
        for workload in self.get("statefulsets,deployments,cronjobs"):
            spec = workload["spec"].get("jobTemplate", workload)["spec"]
            pod = {"apiVersion": "v1", "kind": "Pod", **spec["template"]}
            pod["metadata"]["name"] = workload["metadata"]["name"] + "-0"
            for name in (claim["metadata"]["name"] for claim in spec.get("volumeClaimTemplates", [])):
                claim = {"claimName": f"{name}-{pod['metadata']['name']}"}
                pod["spec"]["volumes"].append({"name": name, "persistentVolumeClaim": claim})
            pods[pod["metadata"]["labels"]["app.kubernetes.io/component"]] = pod
        return pods
