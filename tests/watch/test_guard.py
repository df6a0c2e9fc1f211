import json

import psutil
import pytest
from console_rig import paused_run, people, watching

from nursery_lab import BadInput
from nursery_lab.watch.guard import MOST_BODY_BYTES
from nursery_lab.watch.server import console
from nursery_lab.watch.watched import Onlooker


@pytest.fixture(scope="module")
def unsealed(tmp_path_factory):
    """Any request that got through to this run would show on its record."""
    folder = paused_run(tmp_path_factory.mktemp("guarded"))
    with watching(folder) as client:
        yield client, folder


@pytest.mark.parametrize(
    ("query", "headers", "refusal"),
    [
        ({"token": None}, {}, "token is wrong"),
        ({"token": ""}, {}, "token is wrong"),
        ({"token": "é" * 32}, {}, "token is wrong"),
        ({}, {"Host": "lab.example"}, "host is refused"),
        ({}, {"Host": "127.0.0.1.example:{port}", "Origin": "http://127.0.0.1.example:{port}"}, "host is refused"),
        ({}, {"Host": "127.0.0.1"}, "host is refused"),
        ({}, {"Origin": "https://lab.example"}, "origins are refused"),
        ({}, {"Origin": "http://127.0.0.1:1"}, "origins are refused"),
        ({}, {"Origin": "null"}, "origins are refused"),
        ({}, {"Sec-Fetch-Site": "cross-site"}, "origins are refused"),
        ({}, {"Sec-Fetch-Site": "same-site"}, "origins are refused"),
    ],
)
def test_every_route_refuses_a_stranger_and_records_nothing(unsealed, query, headers, refusal):
    client, folder = unsealed
    run, headers = client.key(), {name: value.format(port=client.port) for name, value in headers.items()}
    body = json.dumps({"run": run, "action": "stop", "words": "enough", "seat": "a", "message": ""})
    for path in ("/", "/runs", "/run", "/act", "/listen", "/absent"):
        response, text = client.send(path, query | {"run": run}, body if path in ("/act", "/listen") else None, headers)
        assert (response.status, refusal in text) == (403, True), path
    assert people(folder) == []


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_the_page_itself_is_let_in_and_given_no_cookie(client, host):
    host = f"{host}:{client.port}"
    response, text = client.send(
        "/", headers={"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
    )
    assert response.status == 200
    assert client.token not in text
    assert response.getheader("Set-Cookie") is response.getheader("Access-Control-Allow-Origin") is None
    assert response.getheader("Content-Security-Policy").startswith("default-src 'none'")


def test_each_server_has_a_token_of_its_own(client, unsealed):
    assert client.send("/", {"token": unsealed[0].token})[0].status == 403


def test_it_listens_on_loopback_alone(client):
    listening = [one.laddr for one in psutil.Process().net_connections() if one.status == psutil.CONN_LISTEN]
    assert [address.ip for address in listening if address.port == client.port] == ["127.0.0.1"]


def test_a_long_request_is_refused_unread(client):
    assert client.send("/listen", body="", headers={"Content-Length": str(MOST_BODY_BYTES + 1)})[0].status == 413


@pytest.mark.parametrize(
    ("path", "query", "body"),
    [
        ("/run", {}, None),
        ("/run", {"run": "x", "round": "0"}, None),
        ("/run", {"run": "x", "round": "9" * 40}, None),
        ("/run", {"run": "x", "use": "singing"}, None),
        ("/act", {}, b"\xff{"),
        ("/act", {}, b'{"run": "x", "action": "resume"}'),
        ("/listen", {}, b'{"more": ' + b"[" * 50_000),
    ],
    ids=range(7),
)
def test_a_malformed_request_gets_a_sentence(client, path, query, body):
    response, text = client.send(path, query, body)
    assert response.status == 400
    assert json.loads(text)["problem"].startswith("The request cannot be understood")


def test_a_port_in_use_and_a_file_for_a_folder_are_bad_input(client, tmp_path):
    with pytest.raises(BadInput, match=f"Port {client.port} cannot"), console(tmp_path, Onlooker(), client.port):
        pass
    (tmp_path / "file").touch()
    with pytest.raises(BadInput, match="file is not a folder"), console(tmp_path / "file", Onlooker()):
        pass
