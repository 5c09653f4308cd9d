import datetime
import subprocess
import time

import grpc
import pytest
from checks import same_partition

import akin

TOKEN = "the-administrators-token-of-this-test"


@pytest.fixture
def token_flag(tmp_path):
    (tmp_path / "token").write_text(TOKEN)
    return f"--admin-token-file={tmp_path / 'token'}"


def certificate(folder, name):
    """A certificate that is its own authority, and its key."""
    files = folder / f"{name}.crt", folder / f"{name}.key"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1", "-out", files[0],
                    "-keyout", files[1]], check=True, capture_output=True)
    return files


def code_of(function, *arguments, **keywords):
    with pytest.raises(akin.Error) as failure:
        function(*arguments, **keywords)
    return failure.value.code


def test_a_token_comes_from_the_caller_or_the_environment(start_server, token_flag, monkeypatch, blobs):
    address = start_server(token_flag).address
    assert code_of(akin.connect, address) == grpc.StatusCode.UNAUTHENTICATED
    monkeypatch.setenv("AKIN_TOKEN", TOKEN + "\n")
    assert code_of(akin.connect, address, token="another") == grpc.StatusCode.UNAUTHENTICATED
    with akin.connect(address) as client:
        assert same_partition(client.cluster(blobs[0], 3).labels, blobs[1])
    assert same_partition(akin.cluster(blobs[0], 3), blobs[1])  # A private server would not know the token.


def test_an_invited_annotator_answers_as_themselves_and_no_more(start_server, token_flag, blobs):
    points, truth = blobs
    address = start_server(token_flag).address
    with akin.connect(address, token=TOKEN) as owner:
        campaign = owner.start_campaign(points, 3)
        invitation = campaign.invite("guest", expires=datetime.timedelta(hours=1))
        assert invitation.expire_time.seconds == pytest.approx(time.time() + 3600, abs=600)
        with akin.connect(address, token=invitation.secret) as guest:
            theirs = guest.campaign(campaign.name)
            theirs.ask(lambda left, right: truth[left.index] == truth[right.index], 10)
            assert same_partition(theirs.result().labels, truth)
            assert code_of(guest.upload, points) == grpc.StatusCode.PERMISSION_DENIED
            owner.delete(invitation.name)
            assert code_of(theirs.info) == grpc.StatusCode.UNAUTHENTICATED
        assert [entry.annotator for entry in campaign.history()] == ["guest"] * 10


def test_mutual_tls_checks_both_ends(start_server, token_flag, tmp_path, blobs):
    (ours, our_key), (theirs, their_key) = certificate(tmp_path, "client"), certificate(tmp_path, "server")
    address = start_server(token_flag, "--tls-cert", theirs, "--tls-key", their_key, "--tls-client-ca", ours).address
    with akin.connect(address, token=TOKEN, tls_ca=theirs, tls_cert=ours, tls_key=our_key) as client:
        assert same_partition(client.cluster(blobs[0], 3).labels, blobs[1])
    for wrong in [{}, dict(tls_ca=theirs), dict(tls_ca=ours, tls_cert=ours, tls_key=our_key)]:
        assert code_of(akin.connect, address, token=TOKEN, **wrong) == grpc.StatusCode.UNAVAILABLE


def test_an_address_that_is_not_plainly_local_gets_tls_unless_it_is_declined(server):
    address = f"ipv4:{server.address}"
    with pytest.raises(akin.Error, match="with TLS"):
        akin.connect(address)
    with akin.connect(address, tls=False) as client:
        assert client.datasets() == []


def test_a_mangled_token_is_refused_without_being_shown(server):
    with pytest.raises(ValueError) as failure:
        akin.connect(server.address, token="secret\nwords")
    assert "secret" not in str(failure.value)
