import re

import pytest
from cluster import CHECKOUT, Release

EVERYTHING = dict(
    server={"jobs": 0, "httpOrigins": ["https://tool.example.org"], "nodeSelector": {"pool": "akin"}},
    storage={"existingClaim": "mine"},
    tls={"existingSecret": "certificate", "clientCaSecret": "callers", "clientSecret": "caller"},
    tokens={"existingSecret": "tokens"},
    ingress={"className": "public", "tlsSecret": "public", "grpc": {"host": "example.org"},
             "http": {"host": "example.org", "path": "/tools/akin/"}},
    networkPolicy={"enabled": True, "from": []},
    backup={"enabled": True, "restore": "20270131T031700Z"},
    workers={"enabled": True, "image": {"repository": "akin-worker"}, "autoscaling": {"enabled": True}},
)


def test_with_every_option_and_the_longest_name_all_pods_are_restricted(cluster):
    release = Release(cluster, "x" * 53)
    release.install(**EVERYTHING)
    pods = release.pods()
    assert set(pods) == {"server", "backup", "worker"}
    release.create(*pods.values(), dry_run="server")
    assert len(release.get("ingresses,networkpolicies,horizontalpodautoscalers")) == 6
    assert release.secrets() == {}

    # With no peers named, only the chart's own pods get in.
    (policy,) = [each["spec"] for each in release.get("networkpolicies") if "ingress" in each["spec"]]
    allowed = [peer["podSelector"]["matchLabels"].items() for rule in policy["ingress"] for peer in rule["from"]]
    for component, pod in pods.items():
        assert any(labels <= pod["metadata"]["labels"].items() for labels in allowed) == (component != "server")

    pods["server"]["spec"]["securityContext"]["runAsUser"] = 0
    with pytest.raises(RuntimeError, match="violates PodSecurity"):
        release.create(pods["server"], dry_run="server")


def test_the_tokens_and_the_authority_are_made_once(release):
    release.install()
    first = release.secrets()
    release.install(server={"jobs": 3})
    assert release.secrets() == first
    release.helm("uninstall", release.name)
    release.install(tls={"extraNames": ["akin.example.org"]})
    last = release.secrets()
    assert (last["akin-tokens"], last["akin-tls"]["ca.crt"]) == (first["akin-tokens"], first["akin-tls"]["ca.crt"])
    assert last["akin-tls"]["tls.crt"] != first["akin-tls"]["tls.crt"]
    assert len(set(first["akin-tokens"].values())) == 2


@pytest.mark.parametrize("values, message", [
    (dict(image={}), "Set image.repository"),
    (dict(backups={"enabled": True}), "backups"),
    (dict(backup={"keep": 0}), "keep"),
    (dict(backup={"restore": "../data"}), "restore"),
    (dict(server={"jobs": 0}), "nothing would run jobs"),
    (dict(ingress={"http": {"host": "example.org"}}), "needs ingress.tlsSecret"),
    (dict(ingress={"http": {"host": "example.org"}, "grpc": {"host": "example.org"}}), "gRPC takes the root"),
    (dict(tls={"clientCaSecret": "callers"}, backup={"enabled": True}), "need tls.clientSecret"),
])
def test_values_that_cannot_work_are_refused(release, values, message):
    with pytest.raises(RuntimeError, match=message):
        release.install(**values)


def test_the_chart_is_for_this_version():
    version = re.search(r"project\(akin VERSION (\S+)", (CHECKOUT / "CMakeLists.txt").read_text())[1]
    assert f"\nappVersion: {version}\n" in (CHECKOUT / "deploy/helm/akin/Chart.yaml").read_text()
