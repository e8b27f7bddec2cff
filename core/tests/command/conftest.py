"""End-to-end tests of the psi command. `make pytest` builds the programs and runs them."""

import pytest

pytest.register_assert_rewrite("command", "peers")

from command import PROTOCOLS, Psi  # noqa: E402 (the line above must come first)
from sets import write_random  # noqa: E402


@pytest.fixture(params=["gcc", "sanitize"])
def psi(request):
    return Psi(request.param)


@pytest.fixture
def release():
    """For runs that are too long to repeat under the sanitizers."""
    return Psi("gcc")


@pytest.fixture(params=PROTOCOLS)
def protocol(request):
    return request.param


@pytest.fixture
def sets(tmp_path):
    return write_random(tmp_path, server_size=300, client_size=20, shared=7)
