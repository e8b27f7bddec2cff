"""The two parties, on two machines or in one call."""

import json
import os
import socket
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import wait as wait_for
from contextlib import suppress
from ctypes import c_double, c_uint64
from functools import partial
from itertools import compress
from typing import Any, Self

from psilab.api.database import Database
from psilab.api.log import logging_failures
from psilab.api.native import (
    Handle,
    call,
    interruptibly,
    library,
    new,
    output,
    start,
    string,
)
from psilab.api.values import Item, Labels, Option, bytes_of, config_of, kind_of, listed, set_of
from psilab.errors import InputError, PeerError, PsilabError, TransferError, UsageError

TIMEOUT = 30.0
WITHDRAWAL_TIMEOUT = 2.0


def _run(
    function: str, connect: Callable[[], Handle], *arguments: Any, state: bytes | None = None
) -> Handle:
    """Hangs up before it returns, so that the peer cannot time what follows. The state is opened
    first, as a server would not wait while another run holds it. The options come last."""
    result, turn, cancelled = Handle("result"), threading.Lock(), threading.Event()
    connections: list[Handle] = []

    def run() -> None:
        states = [new("state", "state_open_with", state, arguments[-1])] if state else []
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


def _record_of(result: Handle) -> dict[str, Any]:
    record: dict[str, Any] = json.loads(library().psi_result_record(result))
    return record


def _matches(result: Handle, items: Sequence[Item]) -> list[Item]:
    return list(compress(items, output("flags", result) or ()))


def _count(result: Handle) -> int:
    return int(library().psi_result_matches(result))


def _union(result: Handle, items: Sequence[Item], options: dict[str, Option]) -> list[str | bytes]:
    theirs = [bytes_of(item) for item in output("items", result) or ()]
    as_bytes = (options.get("kind") or kind_of(items)) == "bytes"
    try:
        return [*items, *(theirs if as_bytes else map(bytes.decode, theirs))]
    except UnicodeDecodeError as error:
        raise PeerError("the server sent an item that is not UTF-8") from error


def _refuse_op(options: dict[str, Option]) -> None:
    if options.get("op") not in (None, "intersect"):
        raise UsageError("only a Server takes op; to ask for one, call count or union")


def _serve(function: str, *arguments: Any, config: Handle) -> None:
    with logging_failures() as report:
        call(function, *arguments, report, None, config)


def keygen(path: str | os.PathLike[str]) -> None:
    """Writes a new key for both parties' `pair_key`. It never replaces a file."""
    call("keygen", string(path))


class Server:
    """Listens from the start. Options are psi's flags, as `protocol="oprf"` or `pair_key=path`."""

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
        self._options, self._config = options, config_of(options)
        self._db = items.handle if isinstance(items, Database) else None
        self._set = None if isinstance(items, Database) else set_of(items, options, labels)
        if self._db:
            interruptibly(lambda: call("db_keep_erasing", self._db, self._config))
        self._listener = new("listener", "listen", string(listen))
        try:
            call("listener_check", self._listener, self._config)
        except PsilabError:
            self._listener.free()
            raise
        self._closed = threading.Event()
        self.address: str = library().psi_listener_address(self._listener).decode()
        """HOST:PORT, with the port that was picked in place of 0."""

    def serve_one(self, timeout: float | None = None) -> dict[str, Any]:
        """Waits for a client, by default for ever, answers it, and returns the run's record."""
        result, wait = Handle("result"), c_double(0 if timeout is None else max(timeout, 1e-9))
        arguments = self._listener, result.out, self._set, self._db, wait
        interruptibly(lambda: _serve("serve_one", *arguments, config=self._config), self._abort)
        return _record_of(result)

    def serve_forever(self, max_clients: int | None = None) -> None:
        """Answers clients, several at once, until `close`. Each failure is logged to `psilab`."""
        limit = min(max_clients, 10_000) if max_clients else self._options.get("max_clients") or 8
        config = config_of({**self._options, "max_clients": limit})
        arguments = self._listener, self._set, self._db
        loop = start(lambda: _serve("serve_clients", *arguments, config=config))
        try:
            while not self._closed.wait(0.1):  # a signal may wake another thread than this
                if loop.done():
                    loop.result()
        except BaseException:
            self._abort()
            raise
        wait_for([loop], timeout=0.1)  # for its last entries; it goes on until the runs end

    def _abort(self) -> None:
        self._closed.set()
        library().psi_listener_abort(self._listener)

    def close(self) -> None:
        """Stops listening. Any thread may call it, and runs that have begun go on."""
        self._closed.set()
        library().psi_listener_cancel(self._listener)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Client:
    """Connects anew for each query. With `state`, it keeps its filter in that folder."""

    def __init__(
        self,
        address: str,
        *,
        state: str | os.PathLike[str] | None = None,
        timeout: float = TIMEOUT,
        **options: Option,
    ) -> None:
        self._address, self._timeout, self._options = string(address), timeout, options
        _refuse_op(options)
        self._config = config_of({**options, "timeout": timeout})
        self._state = None if state is None else string(state)
        self.record: dict[str, Any] | None = None
        """Of the last run that succeeded."""

    def _connect(self, timeout: float) -> Handle:
        return new("connection", "connect", self._address, c_double(timeout))

    def _visit(self, function: str, *arguments: Any, op: str = "intersect") -> Handle:
        connect = partial(self._connect, self._timeout)
        config = config_of({**self._options, "timeout": self._timeout, "op": op})
        result = _run(function, connect, *arguments, config, state=self._state)
        self.record = _record_of(result)
        return result

    def _ask(self, items: Sequence[str | bytes], op: str = "intersect") -> Handle:
        try:
            asked = set_of(items, self._options)
        except InputError:
            with suppress(PsilabError):
                call("withdraw", self._connect(WITHDRAWAL_TIMEOUT), False, self._config)
            raise
        return self._visit("query_with" if self._state else "query", asked, op=op)

    def query(self, items: Iterable[Item]) -> list[Item]:
        """Those of the items that the server has, in their order, repeats too."""
        items = listed(items)
        return _matches(self._ask(items), items)

    def labels(self, items: Iterable[Item]) -> dict[Item, bytes]:
        """Those of the items that the server has, each with the exact bytes of its label."""
        items = listed(items)
        result = self._ask(items)
        if (found := output("labels", result)) is None:
            raise PeerError("the server has no labels")
        return {item: bytes_of(got) for item, got in zip(items, found, strict=True) if got.bytes}

    def count(self, items: Iterable[Item]) -> int:
        """How many distinct items the server has too. `record` has the union's size."""
        return _count(self._ask(listed(items), "count"))

    def union(self, items: Iterable[Item]) -> list[str | bytes]:
        """The items, and then those that only the server has, in their kind's one form."""
        items = listed(items)
        return _union(self._ask(items, "union"), items, self._options)

    def prepare(self, size: int) -> None:
        """Does ahead of time all of a query for this many items that does not need them."""
        if not self._state:
            raise UsageError("a client needs a state to prepare")
        self._visit("prepare", c_uint64(size))


def _run_both(
    op: str,
    server_items: Iterable[str | bytes],
    items: Sequence[str | bytes],
    options: dict[str, Option],
) -> Handle:
    """Settles the kind, in `options`."""
    _refuse_op(options)
    server_items = listed(server_items)
    options |= {"op": op, "kind": options.get("kind") or kind_of(server_items, items)}
    held, asked = set_of(server_items, options), set_of(items, options | {"op": None})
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
    asked = listed(client_items)
    result = _run_both("intersect", server_items, asked, options | {"protocol": protocol})
    return _matches(result, asked)


def count(
    server_items: Iterable[str | bytes],
    client_items: Iterable[Item],
    protocol: str = "dh",
    **options: Option,
) -> int:
    """Runs both parties here. Returns how many distinct items they share."""
    options["protocol"] = protocol
    return _count(_run_both("count", server_items, listed(client_items), options))


def union(
    server_items: Iterable[str | bytes],
    client_items: Iterable[Item],
    protocol: str = "paillier",
    **options: Option,
) -> list[str | bytes]:
    """Runs both parties here. Returns the client's items, and then the server's others."""
    asked = listed(client_items)
    options["protocol"] = protocol
    return _union(_run_both("union", server_items, asked, options), asked, options)
