"""A record as a run: what was set up, and how it ended."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, replace

from psilab.report.fields import Fields
from psilab.report.options import (
    describe_fixed,
    fixed_options,
    read_marks,
    read_options,
    read_security,
)
from psilab.report.units import RATE, SECONDS
from psilab.run.records import Record, parse_record

PHASES = ("base", "setup", "online")
"""Those that every run has."""
UPDATE = "update"
STATUSES = ("ok", "failed", "skipped")
FILE_TO_FILE = "file to file"
CLOCKS = {"files": FILE_TO_FILE, "protocol": "protocol alone"}
ANY_THREADS = "any"


@dataclass(frozen=True, order=True)
class Party:
    device: str
    backend: str
    """The one that ran, with its variant; where nothing ran, the one asked for."""
    threads: str
    cores: str
    asked: str
    hardware: str


@dataclass(frozen=True, order=True)
class Link:
    name: str
    emulated: bool
    shape: str
    """An emulated link's rates and round trip."""

    @property
    def kind(self) -> str:
        return "emulated" if self.emulated else "real"

    def __str__(self) -> str:
        return f"{self.name} ({self.kind})"


@dataclass(frozen=True, order=True)
class Setting:
    """All that a run's figures depend on, but for the sizes and the build."""

    protocol: str
    options: str
    """Those that vary among the protocol's runs in this report, and the run's marks."""
    fixed_options: str
    """The rest, for the whole report."""
    security: str
    lifetime: tuple[int, ...]
    """How many items were prepared for and how many added later; empty if nothing was stored."""
    server: Party
    client: Party
    link: Link
    peer: str = ""
    """As in `peer 0.9.5`; empty for psi."""
    clock: str = ""
    """In words; empty if the whole report is of psi's own seconds."""
    distinction: str = ""
    """Tells it from other settings of the report that would read the same."""


@dataclass(frozen=True)
class Run:
    setting: Setting
    sizes: tuple[int, int]
    """The server's and the client's."""
    status: str
    fields: Fields

    @property
    def request(self) -> str:
        """Equal for the runs of one case, whether or not they got as far as a result."""
        case = self.fields.part("case").values
        return json.dumps(case, sort_keys=True) if case else repr((self.setting, self.sizes))


def read_runs(records: Iterable[Record]) -> list[Run]:
    numbered = [
        Fields(parse_record(record, f"record {number}").as_json(), number)
        for number, record in enumerate(records, start=1)
    ]
    fixed = fixed_options(numbered)
    caption = describe_fixed(fixed)
    runs = [_run(record, fixed[record.name("protocol")], caption) for record in numbered]
    if any(record.part("case").text("clock") for record in numbered):
        runs = [
            replace(run, setting=replace(run.setting, clock=_clock(run.fields))) for run in runs
        ]
    settings = _distinguish({run.setting for run in runs if run.status == "ok"})
    return [replace(run, setting=settings.get(run.setting, run.setting)) for run in runs]


def _run(record: Fields, fixed: set[str], caption: str) -> Run:
    status = record.text("status") or "ok"
    if status not in STATUSES:
        raise record.error("status", "ok, failed or skipped")
    if status == "ok" and record.flag("correct") is False:
        status = "failed"
    varying = [option for option in read_options(record) if option not in fixed]
    setting = Setting(
        record.name("protocol"),
        ", ".join(varying + read_marks(record)),
        caption,
        read_security(record),
        _lifetime(record),
        _party(record, "server"),
        _party(record, "client"),
        _link(record.part("link")),
        _peer(record),
    )
    sizes = int(record.amount("server_size")), int(record.amount("client_size"))
    return Run(setting, sizes, status, record)


def _clock(record: Fields) -> str:
    name = record.text("clock") or "protocol"
    if name not in CLOCKS:
        raise record.error("clock", " or ".join(CLOCKS))
    return CLOCKS[name]


def _peer(record: Fields) -> str:
    if not record.part("case").part("peer").values:
        return ""
    return f"peer {record.part('peer').text('version')}".rstrip()


def _lifetime(record: Fields) -> tuple[int, ...]:
    given = record.part("case" if record.part("case").values else "parameters")
    if given.number("prepared") is None:
        return ()
    return int(given.amount("prepared")), int(given.amount("updates"))


def _party(record: Fields, role: str) -> Party:
    case, party = record.part("case"), record.part(role)
    machine = party.part("machine")
    prefix = "server_" if role == "server" else ""

    device = party.text("name") or case.text(role) or machine.text("cpu") or "unknown"
    if machine.flag("emulated"):
        device += f" (emulated {machine.text('arch') or 'CPU'})"
    if template := case.text("peer"):
        threads = case.text("threads") if "{threads}" in template else ANY_THREADS
        # Two templates under one name must not be taken for one case.
        digest = hashlib.sha256(template.encode()).hexdigest()[:8]
        return Party(device, "", threads, case.text(f"{prefix}cpus"), f"template {digest}", "")
    asked = case.text(f"{prefix}backend")
    ran = "/".join(filter(None, (party.text("backend"), party.text("backend_variant"))))
    if not ran and role == "client" and not record.part("server").text("backend"):
        ran = record.text("backend")
    return Party(
        device=device,
        backend=ran or asked or "unknown",
        threads=party.text("threads") or case.text("threads") or "?",
        cores=case.text(f"{prefix}cpus"),
        asked=asked,
        hardware=", ".join(filter(None, map(machine.text, ("arch", "cpu", "cores")))),
    )


def _link(link: Fields) -> Link:
    name, emulated = link.name("name"), link.flag("emulated")
    if emulated is None:
        raise link.error("emulated", "true or false")
    nominal = (
        ("down", RATE, link.number("down_bits_per_second")),
        ("up", RATE, link.number("up_bits_per_second")),
        ("round trip", SECONDS, link.number("rtt_seconds")),
    )
    shape = ", ".join(f"{unit.show_round(value)} {what}" for what, unit, value in nominal if value)
    return Link(name, emulated, shape if emulated else "")


def _distinguish(settings: set[Setting]) -> dict[Setting, Setting]:
    lookalikes: dict[Setting, dict[Setting, list[str]]] = {}
    for setting in settings:
        server, client = setting.server, setting.client
        visible = replace(
            setting,
            server=replace(server, asked="", hardware=""),
            client=replace(client, asked="", hardware=""),
            link=replace(setting.link, shape=""),
        )
        lookalikes.setdefault(visible, {})[setting] = [
            f"server asked for {server.asked or 'no back end'}",
            f"client asked for {client.asked or 'no back end'}",
            f"server on {server.hardware}",
            f"client on {client.hardware}",
            setting.link.shape,
        ]

    distinguished = {}
    for group in lookalikes.values():
        differs = [len(set(values)) > 1 for values in zip(*group.values(), strict=True)]
        for setting, unseen in group.items():
            telling = [value for value, keep in zip(unseen, differs, strict=True) if keep]
            distinguished[setting] = replace(setting, distinction="; ".join(telling))
    return distinguished
