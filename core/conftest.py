"""Fixtures for the tests of the psi command. `make pytest` builds the programs and runs them."""

import os
import subprocess

import pytest

pytest.register_assert_rewrite("blows", "command", "peers", "service")

from blows import Blows, build_shim  # noqa: E402 (the line above must come first)
from certificates import make_keys  # noqa: E402
from command import ENVIRONMENT, FAMILIES, TOP, Psi  # noqa: E402
from service import Database  # noqa: E402
from sets import write_random  # noqa: E402


@pytest.fixture(params=os.environ.get("PSI_TEST_BUILDS", "gcc sanitize").split())
def psi(request):
    return Psi(request.param)


@pytest.fixture
def release():
    """For runs that are too long to repeat under the sanitizers."""
    return Psi("gcc")


@pytest.fixture(params=FAMILIES)
def protocol(request):
    return request.param


@pytest.fixture
def sets(tmp_path):
    return write_random(tmp_path, server_size=300, client_size=20, shared=7)


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    return make_keys(tmp_path_factory.mktemp("keys"))


@pytest.fixture(scope="session")
def shim(tmp_path_factory):
    return build_shim(tmp_path_factory.mktemp("shim"))


@pytest.fixture(params=["kill", "full"])
def blows(request, shim, tmp_path):
    return Blows(request.param, shim, tmp_path / "mark")


@pytest.fixture
def db(release, tmp_path):
    """A database that is yet to be built."""
    return Database(release, tmp_path / "db")


@pytest.fixture(scope="session")
def odd_system(tmp_path_factory):
    """Gives the environment for the settings of odd_system.c, as `odd_system(locks="off")`."""
    library = tmp_path_factory.mktemp("odd") / "odd_system.so"
    source = TOP / "core/tests/command/odd_system.c"
    subprocess.run(["gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source], check=True)

    def environment(**settings):
        odd = {f"ODD_{name.upper()}": str(value) for name, value in settings.items()}
        return {**ENVIRONMENT, "LD_PRELOAD": str(library), **odd}

    return environment
