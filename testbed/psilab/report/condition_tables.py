"""The tables of what the runs took place on: links and devices."""

from collections.abc import Iterable, Sequence

from psilab.plan.case import ROLES
from psilab.report.fields import Fields
from psilab.report.results import grouped, measure
from psilab.report.runs import Run
from psilab.report.table import Column, Table, Value
from psilab.report.units import BYTES, CELSIUS, COUNT, DBM, MEGAHERTZ, RATE, SECONDS, summarise

LINK_MEASURES = (
    ("down", "down_bits_per_second", RATE),
    ("up", "up_bits_per_second", RATE),
    ("round trip", "rtt_seconds", SECONDS),
)

READINGS = (
    ("Temperature", "temperature_celsius", CELSIUS),
    ("WiFi signal", "wifi_signal_dbm", DBM),
    ("WiFi rate", "wifi_bits_per_second", RATE),
)


def link_table(runs: Sequence[Run]) -> Table:
    columns = [
        Column("Link"),
        Column("Kind"),
        *(Column(name, label=True) for name in ("Server", "Client", "Interface")),
        *(Column(f"Nominal {what}", unit) for what, _, unit in LINK_MEASURES),
        *(Column(f"Measured {what}", unit, summary=True) for what, _, unit in LINK_MEASURES),
    ]
    paths = grouped(
        (run for run in runs if run.status == "ok"),
        lambda run: (run.setting.link, run.setting.server.device, run.setting.client.device),
    )
    rows = []
    for (link, server, client), on_path in sorted(paths.items()):
        described = [run.fields.part("link") for run in on_path]
        row: dict[str, Value] = {"Link": link.name, "Kind": link.kind}
        row |= {"Server": server, "Client": client, "Interface": _seen(described, "interface")}
        for what, name, _ in LINK_MEASURES:
            row[f"Nominal {what}"] = described[0].number(name) if link.emulated else None
            row[f"Measured {what}"] = measure(on_path, f"link.measured.{name}")
        rows.append(row)
    explanation = (
        "Down is from server to client. Only an emulated link has nominal values. "
        "Measured values are medians over the good runs."
    )
    return Table("links", "Links", explanation, columns, rows)


def device_table(runs: Sequence[Run]) -> Table:
    columns = [
        Column("Device"),
        Column("Role"),
        *(Column(name, label=True) for name in ("Model", "System", "CPU", "Architecture")),
        Column("Features", csv_only=True),
        Column("Cores", COUNT, label=True),
        Column("Clock", MEGAHERTZ, label=True),
        Column("Governor", label=True),
        Column("Memory", BYTES, label=True),
        *(Column(title, unit, summary=True, as_range=True) for title, _, unit in READINGS),
        Column("Throttled"),
        Column("Build", label=True),
        Column("SHA-256", label=True),
    ]
    appearances = [
        (party.device, party.hardware, role, run.fields.part(role))
        for run in runs
        for role, party in zip(ROLES, (run.setting.server, run.setting.client), strict=True)
        if party.hardware
    ]
    devices = grouped(
        appearances, lambda seen: (*seen[:2], seen[3].text("sha256"), _build(seen[3]))
    )
    rows = [
        {"Device": name, "Build": build, "SHA-256": sha256[:12]}
        | {"Role": ", ".join(sorted({role for _, _, role, _ in seen}, reverse=True))}
        | _device_cells([party for *_, party in seen])
        for (name, _, sha256, build), seen in sorted(devices.items())
    ]
    explanation = (
        "A row for each device and build. Ranges span the readings before and after every run. "
        "An emulated device shows its host's CPU."
    )
    return Table("devices", "Devices", explanation, columns, rows)


def _device_cells(parties: Sequence[Fields]) -> dict[str, Value]:
    devices = [party.part("device") for party in parties]
    machines = [party.part("machine") for party in parties]
    around = [(party.part("before"), party.part("after")) for party in parties]
    return {
        "Model": _seen(devices, "model"),
        "System": _seen(devices, "os") or _seen(machines, "kernel"),
        "CPU": _seen(devices, "cpu") or _seen(machines, "cpu"),
        "Architecture": _seen(machines, "arch"),
        "Features": _seen(devices, "features"),
        "Cores": devices[-1].number("cores") or machines[-1].number("cores"),
        "Clock": devices[-1].number("max_mhz"),
        "Governor": _seen(devices, "governor"),
        "Memory": devices[-1].number("memory_bytes"),
        "Throttled": _throttled(around),
        **{
            title: summarise(reading.number(name) for pair in around for reading in pair)
            for title, name, _ in READINGS
        },
    }


def _throttled(around: Sequence[tuple[Fields, Fields]]) -> str | None:
    known = []
    for before, after in around:
        signs = [before.flag("throttled"), after.flag("throttled")]
        earlier, later = before.number("throttle_events"), after.number("throttle_events")
        if earlier is not None and later is not None:
            signs.append(later > earlier)
        if any(sign is not None for sign in signs):
            known.append(any(signs))
    if not known:
        return None
    return f"{sum(known)} of {len(known)} runs" if any(known) else "never"


def _build(party: Fields) -> str:
    build = party.part("build")
    prefixes = {"version": "", "commit": "commit ", "compiler": "", "openssl": "OpenSSL "}
    return ", ".join(
        prefix + build.text(name)
        for name, prefix in (prefixes | {"ipp": "IPP "}).items()
        if build.text(name)
    )


def _seen(objects: Iterable[Fields], name: str) -> str | None:
    """Every value that a field took."""
    return "; ".join(sorted({fields.text(name) for fields in objects} - {""})) or None
