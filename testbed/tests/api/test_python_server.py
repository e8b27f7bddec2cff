"""A Python server that stays up, and work that stops on Ctrl-C."""

import logging
import os
import queue
import re
import resource
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import psilab
from psilab import paths

FRUIT = ["fig", "plum"]


@pytest.fixture(autouse=True)
def _library(monkeypatch):
    monkeypatch.setenv("PSILAB_LIBRARY", str(paths.BUILD / "gcc/lib/libpsilab.so"))


@pytest.fixture
def entries():
    """What the logger is given. Its handler then blocks until the test ends."""
    found, ended = queue.SimpleQueue(), threading.Event()

    class Stuck(logging.Handler):
        def emit(self, record):
            found.put(record.getMessage())
            ended.wait()

    logging.getLogger("psilab").addHandler(handler := Stuck())
    yield found
    ended.set()
    logging.getLogger("psilab").removeHandler(handler)


def endpoint(server):
    return "127.0.0.1", int(server.address.rpartition(":")[2])


def test_a_probe_does_not_end_serve_one(entries):
    with ThreadPoolExecutor() as pool, psilab.Server(FRUIT) as server:
        serving = pool.submit(server.serve_one)
        with socket.create_connection(endpoint(server)) as probe:
            peer = "{}:{}".format(*probe.getsockname())
        assert re.fullmatch(rf"[\d-]+T[\d:]+Z {peer} failed: .*without a word", entries.get())
        assert psilab.Client(server.address).query(["fig"]) == ["fig"]
        assert serving.result()["client_size"] == 1


def test_a_shortage_and_a_stuck_logger_do_not_end_serve_forever(entries):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ThreadPoolExecutor() as pool, psilab.Server(FRUIT) as server, socket.socket() as caller:
        pool.submit(server.serve_forever)
        assert psilab.Client(server.address).query(["fig"]) == ["fig"]
        resource.setrlimit(resource.RLIMIT_NOFILE, (3, limits[1]))
        try:
            caller.connect(endpoint(server))
            assert "Too many open files" in entries.get()
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        for _ in range(100):
            socket.create_connection(endpoint(server)).close()
        assert psilab.Client(server.address).query(["fig"]) == ["fig"]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_leaves_its_parents_listener_alone():
    with ThreadPoolExecutor() as pool, psilab.Server(FRUIT) as server:
        if (child := os.fork()) == 0:
            server.close()
            os._exit(0)
        os.waitpid(child, 0)
        pool.submit(server.serve_one)
        assert psilab.Client(server.address, timeout=5).query(["fig"]) == ["fig"]


@pytest.mark.parametrize("method", ["serve_one", "serve_forever"])
def test_ctrl_c_stops_a_servers_computing(method):
    server = psilab.Server([b"%d" % i for i in range(100_000)], protocol="rsa")
    client = psilab.Client(server.address, protocol="rsa")

    def interrupt(start):
        while time.process_time() < start + 0.2:
            time.sleep(0.01)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    with ThreadPoolExecutor() as pool:
        asking = pool.submit(client.query, [b"7"])
        pool.submit(interrupt, time.process_time())
        with pytest.raises(KeyboardInterrupt):
            getattr(server, method)()
        at_interrupt = time.process_time()
        with pytest.raises(psilab.TransferError):
            asking.result()
    while (before := time.process_time()) < at_interrupt + 1:
        time.sleep(0.2)
        if time.process_time() < before + 0.01:
            return
    pytest.fail("the server went on computing")
