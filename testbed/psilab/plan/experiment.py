"""Reads an experiment file, and lays out its cases. docs/experiments.md describes the keys."""

import difflib
import itertools
import math
import re
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from psilab.devices.device import Device
from psilab.devices.fleet import LOCAL
from psilab.devices.sensors import parse_cpu_list
from psilab.errors import UsageError
from psilab.plan.case import Case, Lifetime, Options
from psilab.plan.catalog import INTERSECT, OPS, Catalog, Choice, Option
from psilab.plan.known_peers import KNOWN
from psilab.plan.peer import CLOCKS, FILES, Program, read_program

T = TypeVar("T")

MAX_FILE_SIZE = 1 << 20
MAX_CASES = 100_000
SIZE = Option(0, 0, 2**30, whole=True)
THREADS = Option(1, 1, 256, whole=True)
SETTINGS = {
    "repeats": Option(3, 1, 10_000, whole=True),
    "warmup": Option(1, 0, 100, whole=True),
    "timeout": Option(30, 0.25, 1e6, whole=False),
    "time_limit": Option(3600, 0.001, 1e7, whole=False),
}
AXES = (
    "protocols",
    "op",
    "peers",
    "clocks",
    "sizes",
    "backends",
    "server_backends",
    "threads",
    "links",
    "cpus",
    "server_cpus",
)

WHOLE_FILE = (*SETTINGS, "title", "insecure", "programs")

Stored = tuple[int | None, int]
"""`prepared`, where None is the client's size, and `updates`."""


@dataclass(frozen=True)
class Experiment:
    title: str
    cases: list[Case]
    repeats: int
    warmup: int
    timeout: float
    time_limit: float


def _one_of(known: Collection[str], what: str, name: Any) -> str:
    if isinstance(name, str) and name in known:
        return name
    close = difflib.get_close_matches(str(name), known, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"
    raise UsageError(f"unknown {what} {name!r}; {hint}")


def _number(option: Option, value: Any) -> float:
    number = value
    if isinstance(value, str) and (power := re.fullmatch(r"(\d{1,2})\^(-?\d{1,2})", value)):
        number = int(power[1]) ** int(power[2]) if int(power[1]) else None
    if (
        isinstance(number, bool)
        or not isinstance(number, int | float)
        or not option.least <= number <= option.most
        or (option.whole and number % 1)
    ):
        kind = "whole number" if option.whole else "number"
        raise UsageError(
            f"{value!r} is not a {kind} from {option.least:.10g} to {option.most:.10g}"
        )
    return int(number) if option.whole else float(number)


def _size(value: Any) -> int:
    return int(_number(SIZE, value))


def _option(option: Option | Choice, value: Any) -> float | str:
    if isinstance(option, Choice):
        return _one_of(option.words, "value", value)
    return _number(option, value)


def _lifetime(stored: Stored, server_size: int, client_size: int) -> Lifetime:
    prepared, updates = stored
    if updates > server_size:
        raise UsageError(
            f"updates: {updates:,} is more than the server's {server_size:,}, which includes them"
        )
    return Lifetime(client_size if prepared is None else prepared, updates)


def _sizes(pair: Any) -> tuple[int, int]:
    if not isinstance(pair, list) or len(pair) != 2:
        raise UsageError(f"{pair!r} is not a pair; write sizes = [[SERVER, CLIENT], ...]")
    return _size(pair[0]), _size(pair[1])


def _cpus(value: Any) -> str:
    try:
        parse_cpu_list(str(value))
    except ValueError as error:
        raise UsageError(f'{value!r} is not a core or a list such as "0,4-7"') from error
    return str(value)


def _read(key: str, value: Any, read: Callable[[Any], T]) -> T:
    try:
        return read(value)
    except UsageError as error:
        raise UsageError(f"{key}: {error}") from error


class Matrix:
    """One table of axes. A single value stands for a list of one."""

    def __init__(
        self,
        table: Mapping[str, Any],
        catalog: Catalog,
        devices: Sequence[Device],
        peers: Mapping[str, Program],
    ) -> None:
        self._peers = peers
        self._table = table
        self._catalog = catalog
        self._devices = devices

    def _axis(self, key: str, read: Callable[[Any], T], default: list[T] | None = None) -> list[T]:
        if key not in self._table and default is not None:
            return default
        given = self._table.get(key, [])
        if given == []:
            raise UsageError(f"{key} is missing or empty")
        values = given if isinstance(given, list) else [given]
        return list(dict.fromkeys(_read(key, value, read) for value in values))

    def _backends(self, key: str, *special: str) -> list[str]:
        every = self._catalog.backends
        read = partial(_one_of, ["auto", "all", *special, *every], "back end")
        names = self._axis(key, read, ["auto"])
        return [each for name in names for each in (every if name == "all" else [name])]

    def _link(self, name: Any) -> str:
        real = dict.fromkeys(link for device in self._devices for link in device.addresses)
        if not isinstance(name, str) or not name.isprintable():
            raise UsageError(f"{name!r} is not a link")
        try:
            if name not in real:
                self._catalog.shapes(name)
        except UsageError as error:
            named = f"; the inventory names {', '.join(real)}" if real else ""
            raise UsageError(f"{error}{named}") from error
        return name

    def _stored(self) -> Sequence[Stored | None]:
        if self._table.keys().isdisjoint(Lifetime._fields):
            return [None]
        as_queried: list[int | None] = [None]
        prepared = self._axis("prepared", _size, as_queried)
        updates = self._axis("updates", _size, [0])
        _check_count([prepared, updates])
        return list(itertools.product(prepared, updates))

    def _protocols(self) -> Iterator[tuple[str, Options, Stored | None]]:
        """Each protocol with each choice of its own options, and of its database's lifetime."""
        known = self._catalog.protocols
        none: list[str] | None = [] if "peers" in self._table else None
        for protocol in self._axis("protocols", partial(_one_of, known, "protocol"), none):
            options = known[protocol].options
            axes = [
                self._axis(name, partial(_option, option), [_option(option, option.default)])
                for name, option in options.items()
            ]
            lifetimes = self._stored() if known[protocol].has_database else [None]
            _check_count([*axes, lifetimes])
            for values, stored in itertools.product(itertools.product(*axes), lifetimes):
                for op in self._ops(protocol):
                    yield protocol, (*zip(options, values, strict=True), *op), stored

    def _ops(self, protocol: str) -> list[Options]:
        """Those of the table's that it has. Each but intersect is an option of the case."""
        known = self._catalog.protocols
        wanted = self._axis("op", partial(_one_of, OPS, "operation"), [INTERSECT])
        ops = [op for op in wanted if op in known[protocol].ops]
        if not ops:
            able = ", ".join(name for name in known if wanted[0] in known[name].ops)
            raise UsageError(f"op: {protocol} has no operation {wanted[0]}; these do: {able}")
        if ops != [INTERSECT] and self._table.keys() & {"peers", "clocks", *Lifetime._fields}:
            raise UsageError("op: only intersect goes with peers, clocks, prepared or updates")
        return [() if op == INTERSECT else (("op", op),) for op in ops]

    def _clocks(self, peer: bool) -> Sequence[str | None]:
        """Beside peers psi runs from their files, except on devices, to which neither goes."""
        from_files = peer or ("peers" in self._table and list(self._devices) == [LOCAL])
        default: list[str | None] = [FILES if from_files else None]
        return self._axis("clocks", partial(_one_of, CLOCKS, "clock"), default)

    def cases(self) -> Iterator[Case]:
        for case in self._cells(list(self._protocols()), self._clocks(peer=False)):
            if case.clock and case.lifetime:
                raise UsageError("prepared and updates go with neither peers nor clocks")
            yield case
        names = self._axis("peers", partial(_one_of, self._peers, "peer"), [])
        for case in self._cells([(name, (), None) for name in names], self._clocks(peer=True)):
            peer = self._peers[case.protocol]
            threads = case.threads if peer.uses("threads") else 1
            yield replace(case, peer=peer, backend="auto", server_backend="auto", threads=threads)

    def _cells(
        self, protocols: list[tuple[str, Options, Stored | None]], clocks: Sequence[str | None]
    ) -> Iterator[Case]:
        unpinned: list[str | None] = [None]
        axes: list[Sequence[Any]] = [
            protocols,
            self._axis("sizes", _sizes),
            self._axis("links", self._link, ["loopback"]),
            [device for device in self._devices if device.serves],
            [device for device in self._devices if device.queries],
            self._backends("server_backends", "same"),
            self._backends("backends"),
            self._axis("threads", partial(_number, THREADS), [1]),
            self._axis("server_cpus", _cpus, unpinned),
            self._axis("cpus", _cpus, unpinned),
            clocks,
        ]
        _check_count(axes)
        for cell in itertools.product(*axes):
            (protocol, options, stored), (server_size, client_size), link, server, client = cell[:5]
            server_backend, backend, threads, server_cpus, cpus, clock = cell[5:]
            yield Case(
                protocol=protocol,
                options=options,
                server_size=server_size,
                client_size=client_size,
                server=server.name,
                client=client.name,
                backend=backend,
                server_backend=backend if server_backend == "same" else server_backend,
                threads=threads,
                link=link,
                cpus=cpus or client.cpus,
                server_cpus=server_cpus or server.cpus,
                lifetime=_lifetime(stored, server_size, client_size) if stored else None,
                clock=clock,
            )


def _check_count(axes: Sequence[Collection[Any]]) -> None:
    if (count := math.prod(map(len, axes))) > MAX_CASES:
        raise UsageError(f"that makes {count:,} cases; the limit is {MAX_CASES:,}")


def _peers(tables: Any, catalog: Catalog, here: Path) -> dict[str, Program]:
    if not isinstance(tables, dict):
        raise UsageError("programs: write each one as [programs.NAME]")
    peers = dict(KNOWN)
    for name, table in tables.items():
        if name in KNOWN or name in catalog.protocols:
            raise UsageError(f"programs.{name}: psilab already has that name; choose another")
        peers[name] = _read(f"programs.{name}", table, partial(read_program, name, here=here))
    return peers


def _lay_out(
    top: dict[str, Any], catalog: Catalog, devices: Sequence[Device], here: Path
) -> list[Case]:
    """Each [[matrix]] table adds its cases, and takes from the top what it does not set."""
    names = (name for protocol in catalog.protocols.values() for name in protocol.options)
    options = dict.fromkeys([*names, *Lifetime._fields])
    tables = top.get("matrix", [{}])
    if not isinstance(tables, list) or not tables or not all(isinstance(t, dict) for t in tables):
        raise UsageError("matrix: write each one as [[matrix]]")

    def check_options(table: dict[str, Any], cases: Collection[Case]) -> None:
        used = {name for case in cases for name, _ in case.options}
        if any(case.lifetime for case in cases):
            used.update(Lifetime._fields)
        for name in options.keys() & table.keys() - used:
            raise UsageError(f"{name} applies to none of the protocols beside it")

    for key in top:
        _one_of([*AXES, *options, *WHOLE_FILE, "matrix"], "key", key)
    peers = _peers(top.get("programs", {}), catalog, here)
    cases: dict[Case, None] = {}
    for table in tables:
        for key in table:
            if key in WHOLE_FILE:
                raise UsageError(f"{key} holds for the whole file: put it before any [[matrix]]")
            _one_of([*AXES, *options], "key", key)
        own = dict.fromkeys(Matrix(top | table, catalog, devices, peers).cases())
        check_options(table, own)
        cases |= own
        _check_count([cases])
    check_options(top, cases)
    return list(cases)


def _permit(cases: list[Case], insecure: Any, catalog: Catalog) -> list[Case]:
    if not isinstance(insecure, bool):
        raise UsageError(f"insecure: {insecure!r} is not true or false")
    for case in cases:
        if not case.peer and catalog.protocols[case.protocol].insecure and not insecure:
            raise UsageError(f"{case.protocol} is not secure; to measure it, set insecure = true")
    return [replace(case, insecure=insecure) for case in cases]


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_SIZE + 1)
        if len(data) > MAX_FILE_SIZE:
            raise UsageError(f"an experiment has at most {MAX_FILE_SIZE >> 20} MiB")
        utf16 = data.startswith((b"\xff\xfe", b"\xfe\xff"))
        return tomllib.loads(data.decode("utf-16" if utf16 else "utf-8-sig"))
    except OSError as error:
        raise UsageError(f"cannot read it: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise UsageError(f"line {line} is not UTF-8; save the file as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"not valid TOML: {error}") from error


def read_experiment(path: Path, catalog: Catalog, devices: Sequence[Device]) -> Experiment:
    """Checks every key and value, and contacts no device."""
    try:
        top = _read_toml(path)
        cases = _lay_out(top, catalog, devices, path.absolute().parent)
        cases = _permit(cases, top.get("insecure", False), catalog)
        title = top.get("title", path.stem)
        if not isinstance(title, str):
            raise UsageError(f"title: {title!r} is not text")
        settings = {
            key: _read(key, top.get(key, option.default), partial(_number, option))
            for key, option in SETTINGS.items()
        }
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from error
    return Experiment(
        title=title,
        cases=cases,
        repeats=int(settings["repeats"]),
        warmup=int(settings["warmup"]),
        timeout=settings["timeout"],
        time_limit=settings["time_limit"],
    )
