"""psi keygen, and TLS with its key."""

import json
import re
import ssl
import subprocess

import pytest

from command import PATIENCE, Psi, assert_intersects, run_pair
from peers import connect, mock_peer


def test_keygen_writes_a_fresh_private_key_and_replaces_nothing(psi, tmp_path):
    first, second, link = tmp_path / "first", tmp_path / "second", tmp_path / "link"
    for path in (first, second):
        assert psi.run("keygen", "--out", path, umask=0).result() == b""
    key = first.read_text()
    assert re.fullmatch(r"psilab-pair-key-1:[0-9A-F]{64}\n", key)
    assert key != second.read_text()
    assert first.stat().st_mode & 0o777 == 0o600

    link.symlink_to(tmp_path / "elsewhere")
    for path in (first, link):
        psi.run("keygen", "--out", path).assert_fails(2, "exists")
    assert (first.read_text(), link.exists()) == (key, False)


@pytest.mark.parametrize("form", ["{}", "{}\r\n", "\ufeff {} \r\n\r\n"])
def test_a_key_works_as_people_save_it(psi, sets, keys, tmp_path, form):
    copy, stats = tmp_path / "copy.txt", tmp_path / "stats"
    copy.write_bytes(form.format(keys.pair()[1].read_text().strip().lower()).encode())
    assert_intersects(psi, psi, sets, keys.pair(), ["--pair-key", copy, "--stats", stats])
    assert json.loads(stats.read_text())["tls"]


def test_a_damaged_key_is_refused_and_not_shown(psi, sets, keys, tmp_path):
    line, copy = keys.pair()[1].read_text(), tmp_path / "copy"
    for text in ("", "hunter2", line[:-2], line[:-2] + "g", line * 2, line + " " * 2000 + "0"):
        copy.write_text(text)
        outcome = psi.query(sets, ":1", "--pair-key", copy)
        outcome.assert_fails(2, "copy as pair-key", "psi keygen")
        assert line[20:40] not in outcome.err


@pytest.mark.parametrize("odd_one", ["server", "client"])
@pytest.mark.parametrize("has", ["another key", "nothing", "certificates"])
def test_both_parties_name_a_key_that_they_do_not_share(psi, sets, keys, odd_one, has):
    certificates = keys.own("server") if odd_one == "server" else keys.trust("ca")
    odd = {"another key": keys.pair("other"), "nothing": [], "certificates": certificates}[has]
    sides = (odd, keys.pair()) if odd_one == "server" else (keys.pair(), odd)
    for outcome in run_pair(psi, psi, sets, *sides):
        outcome.assert_fails(1, "--pair-key")


def test_a_client_takes_no_certificate_in_place_of_the_key(psi, sets, keys):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(keys.folder / "server.pem", keys.folder / "server.key")
    with mock_peer(psi, "client", sets, *keys.pair()) as (client, sock):
        with pytest.raises(ssl.SSLError, match="UNKNOWN_CA"):
            context.wrap_socket(sock, server_side=True)
        client.finish().assert_fails(1, "--pair-key")


def test_a_server_admits_no_client_that_offers_no_key(psi, sets, keys):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with psi.serve(sets, "--once", *keys.pair()) as server, connect(server.address) as sock:
        with pytest.raises(ssl.SSLError, match="HANDSHAKE_FAILURE"):
            context.wrap_socket(sock)
        server.finish().assert_fails(1, "--pair-key")


def test_openssl_sees_a_psk_with_ecdhe_and_no_ticket(psi, sets, keys):
    secret = keys.pair()[1].read_text().strip().partition(":")[2]
    with psi.serve(sets, "--once", *keys.pair()) as server:
        client = ["openssl", "s_client", "-connect", server.address, "-msg", "-ign_eof"]
        key = ["-psk", secret, "-psk_identity", "psilab pair key 1", "-allow_no_dhe_kex"]
        key += ["-groups", "X25519"]
        seen = subprocess.run(
            client + key, input=b"no preamble", capture_output=True, check=False, timeout=PATIENCE
        ).stdout.decode(errors="replace")
        server.finish().assert_fails(1, "does not speak")
    received = re.findall(r"<<< TLS 1.3, Handshake \[length \w+\], (\w+)", seen)
    assert received == ["ServerHello", "EncryptedExtensions", "Finished"]
    assert "Temp Key: X25519" in seen


def test_the_systems_configuration_cannot_drop_ecdhe(psi, sets, keys, tmp_path):
    config = tmp_path / "openssl.cnf"
    config.write_text(
        "openssl_conf=a\n[a]\nssl_conf=b\n[b]\nsystem_default=c\n[c]\nOptions=AllowNoDHEKEX\n"
    )
    only_psk_dhe_ke = bytes.fromhex("002d 0002 01 01")
    configured = Psi(psi.tree, ("env", f"OPENSSL_CONF={config}"))
    with mock_peer(configured, "client", sets, *keys.pair()) as (_, sock):
        assert only_psk_dhe_ke in sock.recv(4096)
