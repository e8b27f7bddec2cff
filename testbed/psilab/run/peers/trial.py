"""One run from the set files, of psi or of a peer, and what it adds to its record."""

import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from psilab.devices.fleet import parse_json
from psilab.devices.route import LOOPBACK
from psilab.devices.shell import RunError
from psilab.plan.case import ROLES, Case
from psilab.plan.experiment import SETTINGS, Experiment
from psilab.plan.peer import FILES, Program
from psilab.run.peers.processes import Group, Process, free_ports
from psilab.run.peers.relay import Counts, Relay, reversed_link
from psilab.run.peers.sets import SUFFIXES, Sets

Record = dict[str, Any]

DETAILS = ("setup_seconds", "online_seconds", "memory_bytes")
LEAST_REPORTED = {"seconds": 1e-9, "idle_seconds": 0, "bytes": 0} | dict.fromkeys(DETAILS, 0)
MOST_REPORTED = 1e18


def _reported(client: Process) -> Record:
    """The fields of the last JSON object that it printed, if any."""
    report: Any = {}
    with suppress(RunError):
        report = parse_json(client.name, [line for line in client.output if line.startswith("{")])
    for name, least in LEAST_REPORTED.items():
        value = report.get(name)
        if value is not None and not (
            type(value) in (int, float) and least <= value < MOST_REPORTED
        ):
            raise RunError(f"{client.name}: reported {value!r} {name}")
    return {name: report.get(name) for name in (*LEAST_REPORTED, "version")}


@dataclass(frozen=True)
class Trial:
    case: Case
    experiment: Experiment
    psi: Sequence[str]
    link: Record
    """As psi links lists it."""
    sets: Sets
    folder: Path
    """Empty, and for this run alone."""

    @property
    def _patience(self) -> float:
        """For a party that is still reading its file, and so cannot say that it is busy."""
        limits = SETTINGS["timeout"]
        return min(max(self.experiment.time_limit, limits.least), limits.most)

    def _time(
        self, commands: Mapping[str, Sequence[str]], port: int, retries: bool
    ) -> tuple[float, dict[str, Process]]:
        """From the first start to the last end. `port` is the server's."""
        processes = {}
        with Group(self.folder, self.experiment.time_limit) as group:
            began = time.perf_counter()
            for party, words in commands.items():
                # A relay accepts at once, and would start the protocol's clock too soon.
                if party == "client" and not (retries and self.case.clock == FILES):
                    group.await_listener(port)
                cpus = self.case.server_cpus if party == "server" else self.case.cpus
                processes[party] = group.start(party, words, cpus)
            group.wait()
            return time.perf_counter() - began, processes

    def _clocks(self, whole: float, reported: float | None) -> Record:
        if self.case.clock != FILES and reported is None:
            raise RunError("it reported no seconds, which the protocol clock needs")
        seconds = whole if self.case.clock == FILES else reported
        return {"seconds": seconds, "reported_seconds": reported}

    def _verdict(self, result: Path, form: str, rate: float) -> Record:
        matches, correct = self.sets.judge(result, form, rate)
        return {"matches": matches, "correct": correct}

    def of_psi(self) -> Record:
        (port,) = free_ports(1)
        result = self.folder / "result.txt"
        own = {
            "server": ["serve", "--once", f"--listen={LOOPBACK}:{port}"],
            "client": ["query", f"--connect={LOOPBACK}:{port}", f"--link={self.case.link}"],
        }
        own["client"].append(f"--out={result}")
        commands: dict[str, list[str]] = {
            role: [
                *self.psi,
                *own[role],
                *self.case.party_flags(role),
                f"--set={self.sets.file(role, 'hex')}",
                f"--timeout={self.experiment.timeout}",
                "--stats=-",
            ]
            for role in ROLES
        }
        whole, processes = self._time(commands, port, retries=True)
        record: Record = parse_json("client", processes["client"].output)
        record["server"] = parse_json("server", processes["server"].output)["server"]
        verdict = self._verdict(result, "hex", record["parameters"].get("fpr", 0))
        return record | verdict | self._clocks(whole, record["seconds"])

    def _values(self, program: Program, result: Path, listen: int, connect: int) -> dict[str, Any]:
        return {
            **{f"{role}_set": self.sets.file(role, program.format) for role in ROLES},
            "server_size": self.case.server_size,
            "client_size": self.case.client_size,
            "out": result,
            "listen": f"{LOOPBACK}:{listen}",
            "listen_port": listen,
            "connect": f"{LOOPBACK}:{connect}",
            "connect_port": connect,
            "threads": self.case.threads,
            "here": program.here,
        }

    def _relays(self, stack: ExitStack, program: Program, ports: list[int]) -> dict[str, Relay]:
        """By the party that dials. `ports` are the server's and the client's."""
        routes = {"client": (ports[0], self.case.link)}
        if program.uses("connect", "server") or program.uses("connect_port", "server"):
            routes["server"] = (ports[1], reversed_link(self.link))
        return {
            party: stack.enter_context(Relay(self.psi, port, link, self._patience))
            for party, (port, link) in routes.items()
        }

    def of_peer(self, program: Program, starts: Mapping[str, list[str]], version: str) -> Record:
        """`starts` has the words that stand for the first of each command."""
        ports = free_ports(2)
        result = self.folder / f"result.{SUFFIXES[program.format]}"
        with ExitStack() as stack:
            relays = self._relays(stack, program, ports) if self.link["emulated"] else {}
            commands = {}
            for party, words in program.commands:
                listen, other = reversed(ports) if party == "client" else ports
                connect = relays[party].port if party in relays else other
                values = self._values(
                    program, result, listen, listen if party == "both" else connect
                )
                commands[party] = [*starts[party], *(word.format_map(values) for word in words[1:])]
            whole, processes = self._time(commands, ports[0], program.retries)
            counts = {party: relay.finish() for party, relay in relays.items()}

        report = _reported(processes.get("client") or processes["both"])
        idle = report["idle_seconds"] or 0
        if idle >= whole:
            raise RunError(f"it reported {idle:g} idle_seconds in a run of {whole:.3g} s")
        details = {name: report[name] for name in DETAILS if report[name] is not None}
        record: Record = {
            "peer": {"version": version or report["version"], "idle_seconds": idle} | details,
            "bytes": report["bytes"],
            "rounds": None,
            "link": self.link | {"seconds": None},
            **{role: _party(processes.get(role)) for role in ROLES},
            **self._verdict(result, program.format, program.fpr),
            **self._clocks(whole - idle, report["seconds"]),
        }
        if counts:
            _note_traffic(record, counts)
        return record


def _party(process: Process | None) -> Record:
    """One process for both parties gives no figures of either."""
    return {
        "bytes_sent": None,
        "sha256": None,
        "cpu_seconds": process and process.cpu_seconds,
        "peak_memory_bytes": process and process.peak_memory_bytes,
    }


def _note_traffic(record: Record, counts: Mapping[str, Counts]) -> None:
    forth, back = counts["client"], counts.get("server", Counts(0, 0, 0))
    record["server"]["bytes_sent"] = forth.bytes_down + back.bytes_up
    record["client"]["bytes_sent"] = forth.bytes_up + back.bytes_down
    record["bytes"] = sum(record[role]["bytes_sent"] for role in ROLES)
    record["peer"]["connections"] = max(forth.connections, back.connections)
    if not record["bytes"]:
        raise RunError("nothing crossed the emulated link; the client must dial {connect}")
