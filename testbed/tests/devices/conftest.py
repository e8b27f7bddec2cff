"""Tests with devices: this machine, behind a real sshd or a stand-in for adb. Loopback only."""

import os

import pytest

pytest.register_assert_rewrite("device_lab", "loopback_sshd")

from device_lab import Lab  # noqa: E402 (the line above must come first)
from loopback_sshd import running_sshd  # noqa: E402
from mock_phones import Phones  # noqa: E402


@pytest.fixture(autouse=True)
def _own_ansible_settings(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("ANSIBLE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ANSIBLE_HOME", str(tmp_path / "ansible-home"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ansible.cfg").touch()  # hides the user's


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


@pytest.fixture
def sshd(tmp_path):
    with running_sshd(tmp_path / "ssh") as running:
        yield running


@pytest.fixture
def phones(tmp_path):
    return Phones(tmp_path / "phones")
