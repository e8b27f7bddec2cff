"""Routes between machines that are apart. Nothing here is contacted."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from psilab.devices.device import Device
from psilab.devices.route import CannotRun, Route, find_route

SERVER = Device("big", True, False, {"lan": "192.0.2.1", "wifi": "198.51.100.1"}, port=7700)
PHONE = Device("phone", False, True, links=("wifi",))
APART = SimpleNamespace(device_info=lambda name: SimpleNamespace(loopback_id=name))


def route(link, server=SERVER, client=PHONE):
    return find_route(APART, server, client, link)


def test_a_named_link_is_real_even_with_a_presets_name():
    assert route("wifi") == Route("198.51.100.1", "198.51.100.1", 7700, None)


def test_the_parties_permit_plaintext_only_beyond_loopback():
    assert route("wifi").party_flags == ["--plaintext"]
    assert route("loopback", client=SERVER).party_flags == []


def test_an_emulated_link_rides_on_a_real_one_that_the_client_is_on():
    assert route("lte") == Route("198.51.100.1", "198.51.100.1", 7700, "lte")


def test_with_no_real_link_it_rides_on_the_control_address():
    server = replace(SERVER, addresses={}, control_address="203.0.113.9", listen="192.0.2.9")
    assert route("lan", server) == Route("203.0.113.9", "192.0.2.9", 7700, "lan")


@pytest.mark.parametrize(
    ("link", "client", "reason"),
    [
        ("lan", PHONE, "phone is not on the link lan"),
        ("loopback", PHONE, "share no loopback"),
        ("wan", replace(PHONE, links=()), "no real link"),
    ],
)
def test_a_missing_way_is_a_reason_to_skip(link, client, reason):
    with pytest.raises(CannotRun, match=reason):
        route(link, client=client)
