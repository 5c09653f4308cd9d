"""The real programs, with the very arguments, environment and Secrets that the chart gives them."""

import json
import ssl
import time
import urllib.error
import urllib.request

import pytest
from cluster import API_SERVER, certificate, eventually, run
from node import output_of, terminate

POINTS = r"x,y\n0,0.5\n9,9.5\n0.5,0\n9.5,9\n"


def akin(node, pod, *arguments, flags=None):
    """Runs the command in the backup's pod, which reaches the server as its administrator."""
    flags = pod["spec"]["containers"][0]["args"] if flags is None else flags
    return node.run(pod, "sh", "-c", f'printf "{POINTS}" | akin "$@"', "sh", *arguments, *flags)


def assert_clusters(node, pod, *arguments, flags=None):
    output = akin(node, pod, "cluster", "-", "-k2", "--out=-", *arguments, flags=flags)
    assert "".join(line.split(",")[1] for line in output.splitlines() if line[0].isdigit()) in ("0101", "1010")


def fetch(url, authority=None, token=None, **headers):
    https = urllib.request.HTTPSHandler(context=ssl.create_default_context(cadata=authority))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), https)
    if token:
        headers["Authorization"] = f"Bearer {token}"
    with opener.open(urllib.request.Request(url, headers=headers), timeout=10) as response:
        return response.read().decode()


def test_by_default_the_server_needs_tls_and_a_token(release, node):
    release.install(backup={"enabled": True})
    pods, secrets = release.pods(), release.secrets()
    release.create(*pods.values(), dry_run="server")
    server = node.serve(pods["server"])
    assert_clusters(node, pods["backup"])

    address, token, authority = pods["backup"]["spec"]["containers"][0]["args"]
    with pytest.raises(RuntimeError, match="token"):
        akin(node, pods["backup"], "datasets", "list", flags=[address, authority])
    with pytest.raises(RuntimeError, match="No server answers"):
        akin(node, pods["backup"], "datasets", "list", flags=["--server=127.0.0.1:7450", token])
    with pytest.raises(urllib.error.HTTPError, match="401"):
        fetch("https://localhost:7451/v1/datasets", secrets["akin-tls"]["ca.crt"])
    port = pods["server"]["metadata"]["annotations"]["prometheus.io/port"]
    assert "akin_" in fetch(f"http://127.0.0.1:{port}/metrics")

    # What `kubectl exec` would run needs no token.
    assert node.run(pods["server"], "akin", "tokens", "create", "--role=service", "--name=tool",
                    "--data-dir=/var/lib/akin/data")
    terminate(server)
    assert all(json.loads(line) for line in server.log.read_text().splitlines())


def test_backups_are_rotated_and_one_is_restored_once(release, node):
    release.install(backup={"enabled": True, "keep": 2})
    pods = release.pods()
    server = node.serve(pods["server"])
    folder = node.claim("akin-backups")

    def datasets():
        listing = akin(node, pods["backup"], "datasets", "list")
        return [line.split()[0] for line in listing.splitlines() if line.startswith("datasets/")]

    made = []
    for _ in range(3):
        time.sleep(1 - time.time() % 1)  # Backups are named by the second.
        assert_clusters(node, pods["backup"], "--keep")
        node.run(pods["backup"])
        made.append(max(each.name for each in folder.glob("2*")))
    terminate(server)
    with pytest.raises(RuntimeError, match="No server answers"):
        node.run(pods["backup"])
    assert sorted(each.name for each in folder.iterdir()) == [".lock", *made[1:]]

    release.install(backup={"enabled": True, "restore": made[0]})
    with pytest.raises(RuntimeError, match=f"is not a backup. Beside it are:\n{made[1]}"):
        node.start(release.pods()["server"])

    release.install(backup={"enabled": True, "restore": made[1]})
    restoring = release.pods()["server"]
    server = node.serve(restoring)
    assert datasets() == ["datasets/1", "datasets/2"]
    assert_clusters(node, pods["backup"], "--keep")
    terminate(server)
    node.serve(restoring)
    assert len(datasets()) == 3
    assert (node.claim("data-akin-0") / f"data.before-{made[1]}/akin.db").exists()


def test_with_ones_own_secrets_and_mutual_tls_backups_still_work(release, node, tmp_path):
    for name, host in [("server", f"akin.{release.namespace}.svc"), ("caller", "caller")]:
        public, key = (file.read_text() for file in certificate(tmp_path / name, host))
        release.add_secret(name, {"ca.crt": public, "tls.crt": public, "tls.key": key})
    release.add_secret("tokens", {"admin-token": "a-token-that-the-operator-chose\n"})
    release.install(tokens={"existingSecret": "tokens"}, backup={"enabled": True},
                    tls={"existingSecret": "server", "clientCaSecret": "caller", "clientSecret": "caller"})
    pods = release.pods()
    node.serve(pods["server"])
    assert "newest first" in output_of(node.start(pods["backup"]))
    with pytest.raises(RuntimeError, match="No server answers"):
        akin(node, pods["backup"], "datasets", "list", flags=pods["backup"]["spec"]["containers"][0]["args"][:3])


def test_a_worker_runs_the_jobs_and_its_token_allows_nothing_else(release, node):
    release.install(server={"jobs": 0}, backup={"enabled": True},
                    workers={"enabled": True, "image": {"repository": "akin-worker"}})
    pods = release.pods()
    worker = node.start(pods["worker"])
    node.serve(pods["server"])
    assert_clusters(node, pods["backup"])
    terminate(worker)

    pods["worker"]["spec"]["containers"][0]["image"] = "akin"
    with pytest.raises(RuntimeError, match="worker"):
        akin(node, pods["worker"], "datasets", "list", flags=pods["backup"]["spec"]["containers"][0]["args"])


@pytest.mark.parametrize("tls", [True, False])
def test_an_ingress_controller_serves_grpc_and_the_page_on_one_host(cluster, release, node, tmp_path, tls):
    public, key = (file.read_text() for file in certificate(tmp_path / "public", "localhost"))
    release.add_secret("public", {"tls.crt": public, "tls.key": key})
    transport = {"annotations": {"traefik.ingress.kubernetes.io/service.serverstransport": "akin@file"}} if tls else {}
    release.install(
        tls={"enabled": tls}, backup={"enabled": True}, service={"grpc": transport, "http": transport},
        ingress={"tlsSecret": "public", "grpc": {"host": "localhost"}, "http": {"host": "localhost", "path": "/a/b"}})
    pods, secrets = release.pods(), release.secrets()
    node.serve(pods["server"])

    # An endpoint may not be a loopback address.
    run("ip", "address", "replace", "192.0.2.1/32", "dev", "lo")
    ports = {port["name"]: port["containerPort"] for port in pods["server"]["spec"]["containers"][0]["ports"]}
    for service in release.get("services"):
        name, (port,) = service["metadata"]["name"], service["spec"]["ports"]
        assert service["spec"]["selector"].items() <= pods["server"]["metadata"]["labels"].items()
        release.create({
            "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "addressType": "IPv4",
            "metadata": {"name": name, "labels": {"kubernetes.io/service-name": name}},
            "ports": [{"name": port["name"], "port": ports[port["targetPort"]]}],
            "endpoints": [{"addresses": ["192.0.2.1"], "conditions": {"ready": True, "serving": True}}]})
    trusted = {"serverName": f"akin.{release.namespace}.svc",
               "rootCAs": [secrets.get("akin-tls", {}).get("ca.crt", public)]}
    (tmp_path / "traefik.yaml").write_text(json.dumps({"http": {"serversTransports": {"akin": trusted}}}))
    provider = {"endpoint": API_SERVER, "token": cluster.token, "certAuthFilePath": cluster.certificate,
                "namespaces": release.namespace}
    traefik = cluster.start("traefik", "--global.checkNewVersion=false",
                            "--entryPoints.websecure.address=127.0.0.1:443",
                            f"--providers.file.filename={tmp_path}/traefik.yaml",
                            "--providers.providersThrottleDuration=10ms",
                            *(f"--providers.kubernetesIngress.{name}={value}" for name, value in provider.items()))
    node.adopt(traefik, cluster.folder / "traefik.log")

    assert "<html" in eventually(lambda: fetch("https://localhost/a/b", public), seconds=30)
    node.claim("akin-backups").mkdir()
    (node.claim("akin-backups") / "public.crt").write_text(public)
    assert_clusters(node, pods["backup"], "--keep",
                    flags=["--server=localhost:443", "--tls-ca=/backups/public.crt", "--token-file=/etc/akin/token"])
    listing = fetch("https://localhost/a/b/v1/datasets", public, secrets["akin-tokens"]["admin-token"],
                    Origin="https://localhost")
    assert [dataset["name"] for dataset in json.loads(listing)["datasets"]] == ["datasets/1"]
