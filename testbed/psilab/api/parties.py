"""The two parties, on two machines or in one call."""

import json
import logging
import os
import socket
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from ctypes import c_double, c_size_t, c_uint64
from functools import partial
from typing import Any, Self

from psilab.api.database import Database
from psilab.api.native import Handle, call, interruptibly, library, new, start, string
from psilab.api.values import Item, Labels, Option, bytes_of, config_of, kind_of, listed, set_of
from psilab.errors import InputError, PeerError, PsilabError, TransferError, UsageError
from psilab.records import Record

TIMEOUT = 30.0
WITHDRAWAL_TIMEOUT = 2.0


def _run(
    function: str, connect: Callable[[], Handle], *arguments: Any, state: bytes | None = None
) -> Handle:
    """Hangs up before it returns, so that the peer cannot time what follows. The state is opened
    first, as a server would not wait while another run holds it."""
    result, turn, cancelled = Handle("result"), threading.Lock(), threading.Event()
    connections: list[Handle] = []

    def run() -> None:
        states = [new("state", "state_open", state)] if state else []
        try:
            connections.append(connect())
            if not cancelled.is_set():
                call(function, *connections, result.out, *states, *arguments)
        finally:
            with turn:
                for handle in (*connections, *states):
                    handle.free()
                connections.clear()

    def cancel() -> None:
        cancelled.set()
        with turn:
            for connection in connections:
                library().psi_connection_cancel(connection)

    interruptibly(run, cancel)
    return result


def _record_of(result: Handle) -> Record:
    record: Record = json.loads(library().psi_result_record(result))
    return record


def _matches(result: Handle, items: Sequence[Item]) -> list[Item]:
    has = library().psi_result_has
    return [item for position, item in enumerate(items) if has(result, c_size_t(position))]


class Server:
    """Listens from the start. Options are psi's flags, as `protocol="oprf"` or `tls_cert=path`."""

    def __init__(
        self,
        items: Iterable[str | bytes] | Database,
        listen: str = "127.0.0.1:0",
        *,
        labels: Labels = None,
        **options: Option,
    ) -> None:
        if isinstance(items, Database) and labels is not None:
            raise UsageError("a database has its own labels")
        self._config = config_of(options)
        self._function = "serve_db" if isinstance(items, Database) else "serve"
        self._held = items.handle if isinstance(items, Database) else set_of(items, options, labels)
        self._listener = new("listener", "listen", string(listen))
        self._closed = False
        self.address: str = library().psi_listener_address(self._listener).decode()
        """HOST:PORT, with the port that was picked in place of 0."""

    def _accept(self, timeout: float) -> Handle:
        connection = Handle("connection")
        interruptibly(
            lambda: call("accept", self._listener, connection.out, c_double(timeout)), self.close
        )
        return connection

    def _answer(self, connection: Handle) -> Record:
        return _record_of(_run(self._function, lambda: connection, self._held, self._config))

    def serve_one(self, timeout: float | None = None) -> Record:
        """Waits for a client, by default for ever, answers it, and returns the run's record."""
        return self._answer(self._accept(0 if timeout is None else max(timeout, 1e-9)))

    def serve_forever(self, max_clients: int = 8) -> None:
        """Answers clients, several at once, until `close`. Each failure is logged to `psilab`."""
        places = threading.Semaphore(max_clients)

        def attend(connection: Handle) -> None:
            try:
                self._answer(connection)
            except PsilabError as error:
                logging.getLogger("psilab").warning("a run failed: %s", error)
            finally:
                places.release()

        while places.acquire():
            try:
                threading.Thread(target=attend, args=(self._accept(0),), daemon=True).start()
            except TransferError:
                if self._closed:
                    return
                raise

    def close(self) -> None:
        """Stops listening. Any thread may call it, and runs that have begun go on."""
        self._closed = True
        library().psi_listener_cancel(self._listener)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Client:
    """Connects anew for each query. With `state`, it keeps a database's filter in that folder."""

    def __init__(
        self,
        address: str,
        *,
        state: str | os.PathLike[str] | None = None,
        timeout: float = TIMEOUT,
        **options: Option,
    ) -> None:
        self._address, self._timeout, self._options = string(address), timeout, options
        self._config = config_of({**options, "timeout": timeout})
        self._state = None if state is None else string(state)
        self.record: Record | None = None
        """Of the last run that succeeded."""

    def _connect(self, timeout: float) -> Handle:
        return new("connection", "connect", self._address, c_double(timeout))

    def _visit(self, function: str, *arguments: Any) -> Handle:
        connect = partial(self._connect, self._timeout)
        result = _run(function, connect, *arguments, self._config, state=self._state)
        self.record = _record_of(result)
        return result

    def _ask(self, items: Sequence[str | bytes]) -> Handle:
        try:
            asked = set_of(items, self._options)
        except InputError:
            with suppress(PsilabError):
                call("withdraw", self._connect(WITHDRAWAL_TIMEOUT), False, self._config)
            raise
        return self._visit("query_with" if self._state else "query", asked)

    def query(self, items: Iterable[Item]) -> list[Item]:
        """Those of the items that the server has, in their order, repeats too."""
        items = listed(items)
        return _matches(self._ask(items), items)

    def labels(self, items: Iterable[Item]) -> dict[Item, bytes]:
        """Those of the items that the server has, each with the exact bytes of its label."""
        items = listed(items)
        result = self._ask(items)
        if "label_bytes" not in _record_of(result)["parameters"]:
            raise PeerError("the server has no labels")
        found = (library().psi_result_label(result, c_size_t(at)) for at in range(len(items)))
        return {item: bytes_of(got) for item, got in zip(items, found, strict=True) if got.bytes}

    def prepare(self, size: int) -> None:
        """Does ahead of time all of a query for this many items that does not need them."""
        if not self._state:
            raise UsageError("a client needs a state to prepare")
        self._visit("prepare", c_uint64(size))


def _run_both(held: Handle, asked: Handle, options: dict[str, Option]) -> Handle:
    configs = config_of({**options, "link": None}), config_of(options)
    servers, clients = (
        new("connection", "connection_of_socket", end.detach()) for end in socket.socketpair()
    )
    server = start(lambda: _run("serve", lambda: servers, held, configs[0]))
    try:
        return _run("query", lambda: clients, asked, configs[1])
    except (PeerError, TransferError) as error:
        # The server knows more of its own failure than it tells a client.
        raise server.exception() or error from None


def intersect(
    server_items: Iterable[str | bytes],
    client_items: Iterable[Item],
    protocol: str = "bark",
    **options: Option,
) -> list[Item]:
    """Runs both parties here. Returns the client's items that the server has, in their order."""
    held, asked = listed(server_items), listed(client_items)
    options |= {"protocol": protocol, "kind": options.get("kind") or kind_of(held, asked)}
    return _matches(_run_both(set_of(held, options), set_of(asked, options), options), asked)
