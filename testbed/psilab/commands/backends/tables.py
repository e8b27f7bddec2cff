"""The comparison's tables. Most have a column for each back end."""

from collections.abc import Callable, Mapping

from psilab.commands.backends import floors, links
from psilab.commands.backends.figures import (
    BORROWED,
    PER_SECOND,
    TIMES,
    Noted,
    NotedColumn,
    Percent,
    Rate,
    kernel_name,
    kernel_rates,
    measured_on,
    protocol_name,
    protocol_rates,
)
from psilab.commands.backends.findings import OUTSIDE_KERNELS, Findings, Key, subjects
from psilab.commands.backends.plan import BASELINE
from psilab.report.table import Column, Table, Value
from psilab.report.units import BYTES, RATE, RATIO, SECONDS, Unit

CYCLES = Unit("cycles/B", ((1, ""),))
DEVICE = Column("Device", label=True)
OUTCOMES = {"ok": "runs", "skipped": "absent"}

Row = dict[str, Value]


def _by_backend(
    findings: Findings,
    labels: Callable[[Findings, Key], Row],
    cells: Mapping[Key, Value],
    unit: Unit,
) -> tuple[list[Column], list[Row]]:
    """A row for each subject and device, with a subject's devices side by side."""
    backends = [name for name in findings.working if any(key.backend == name for key in cells)]
    order = subjects(cells)
    rows: dict[tuple[str, str], Row] = {}
    heads: Row = {}
    for key in sorted(cells, key=lambda key: order.index(key.subject)):
        heads = labels(findings, key)
        empty = heads | {"Device": findings.label(key.device)} | dict.fromkeys(backends)
        rows.setdefault(key[:2], empty)[key.backend] = cells[key]
    figures = (NotedColumn(backend, unit) for backend in backends)
    return [*map(Column, heads), DEVICE, *figures], list(rows.values())


def _kernel_labels(findings: Findings, key: Key) -> Row:
    return {"Kernel": kernel_name(key.subject), "Unit": findings.speeds[key].unit}


def _protocol_labels(findings: Findings, key: Key) -> Row:
    sizes = f" {TIMES} ".join(f"{size:,}" for size in findings.timings[key].sizes)
    return {"Protocol": protocol_name(key, findings.timings[key]), "Sizes": sizes}


def _noted(rates: Mapping[Key, Rate]) -> dict[Key, Value]:
    return {key: Noted.of(rate.per_second, rate.note) for key, rate in rates.items()}


def protocol_table(findings: Findings) -> Table:
    explanation = (
        "Both sets' items over the median time of a whole run, with both parties on one device, a "
        "thread each, over loopback. In brackets is the speed-up over portable on that device, "
        "with a question mark if the two back ends' ranges of times overlap. "
        "A star means that borrowed kernels took most of the time in kernels. Sizes are the "
        "server's and the client's; they differ by protocol, so compare along a row."
    )
    cells = _by_backend(findings, _protocol_labels, _noted(protocol_rates(findings)), PER_SECOND)
    return Table(
        "protocols", "Protocols, in items a second", explanation, *cells, [measured_on(findings)]
    )


def missing_cycles(findings: Findings) -> list[str]:
    sentences = (
        f"Cycles were not counted on {findings.label(device)}: {presence.why_no_cycles}."
        for (device, _), presence in findings.backends.items()
        if presence.why_no_cycles
    )
    return list(dict.fromkeys(sentences))


def kernel_table(findings: Findings) -> Table:
    explanation = (
        "Each kernel's best sample on one thread, with its data in the cache. In brackets is the "
        "speed-up over portable on that device. A star marks a kernel that is borrowed from "
        "another back end."
    )
    cells = _by_backend(findings, _kernel_labels, _noted(kernel_rates(findings)), PER_SECOND)
    return Table(
        "kernels",
        "Kernels, in units a second",
        explanation,
        *cells,
        [measured_on(findings), *missing_cycles(findings)],
    )


def cycle_table(findings: Findings) -> Table:
    counted = {
        key: Noted.of(speed.cycles_per_byte, BORROWED * bool(speed.lender))
        for key, speed in findings.speeds.items()
        if speed.cycles_per_byte
    }
    explanation = "The core's own cycles, from its counter. A star marks a borrowed kernel."
    cells = _by_backend(findings, _kernel_labels, counted, CYCLES)
    return Table("cycles", "Kernels, in cycles a byte", explanation, *cells)


def threshold_table(findings: Findings) -> Table:
    rates = {
        key: links.threshold(findings.timings, key)
        or ("unclear" if links.lead(findings.timings, key) > 0 else "no gain")
        for key in findings.timings
        if key.backend != BASELINE and key.baseline in findings.timings
    }
    explanation = (
        f"{links.MODEL} {links.DEFINITION} No gain means that it is within that margin even over "
        "loopback; unclear, that its slowest run was no faster than portable's fastest. "
        "Protocols compute while they send, so on a real link the gain tends to fade sooner."
    )
    cells = _by_backend(findings, _protocol_labels, rates, RATE)
    title = "Link speed below which a back end stops mattering"
    return Table("thresholds", title, explanation, *cells)


def confirmation_table(findings: Findings) -> Table:
    def speed_up(key: Key, rate: float) -> float | None:
        baseline = findings.on_links.get((key.baseline, rate))
        if key.backend == BASELINE or not baseline:
            return None
        return baseline.seconds.median / findings.on_links[key, rate].seconds.median

    rates = protocol_rates(findings)
    columns = [
        Column("Protocol"),
        DEVICE,
        Column("Emulated link", RATE),
        Column("Back end"),
        Column("Loopback", SECONDS, summary=True),
        Column("Predicted", SECONDS),
        Column("Measured", SECONDS, summary=True),
        Column("Speed-up over loopback", RATIO),
        Column("Speed-up on the link", RATIO),
    ]
    rows: list[Row] = [
        {
            "Protocol": key.subject,
            "Device": findings.label(key.device),
            "Emulated link": rate,
            "Back end": key.backend,
            "Loopback": findings.timings[key].seconds,
            "Predicted": links.predicted_seconds(findings.timings[key], rate),
            "Measured": timing.seconds,
            "Speed-up over loopback": rates[key].speed_up,
            "Speed-up on the link": speed_up(key, rate),
        }
        for (key, rate), timing in findings.on_links.items()
        if key in findings.timings
    ]
    explanation = (
        "One of those link speeds on each device, emulated with no delay. The speed-up on it is "
        f"predicted to be {1 + links.MARGIN:g}. A run beats its predicted time as far as it "
        "computes while it sends, or sends both ways at once."
    )
    return Table("confirmed", "A prediction put to the test", explanation, columns, rows)


def share_table(findings: Findings) -> Table:
    every = (phase for phases in findings.profiles.values() for phase in phases.values())
    used = {part for phase in every for part in phase.shares}
    parts = [*(kernel for kernel in subjects(findings.speeds) if kernel in used), *OUTSIDE_KERNELS]
    rows: list[Row] = []
    for key, phases in findings.profiles.items():
        for (name, role), phase in phases.items():
            row: Row = {"Protocol": key.subject, "Device": findings.label(key.device)}
            row |= {"Back end": key.backend, "Phase": name, "Party": role, "Time": phase.seconds}
            for part in parts:
                mark = BORROWED * bool(findings.lender(key._replace(subject=part)))
                share = phase.shares.get(part)
                row[kernel_name(part)] = None if share is None else Noted.of(100 * share, mark)
            rows.append(row)
    columns = [Column("Protocol"), DEVICE, *map(Column, ("Back end", "Phase", "Party"))]
    columns += [
        Column("Time", SECONDS),
        *(NotedColumn(kernel_name(p), Percent("%")) for p in parts),
    ]
    explanation = (
        "From one further run of each case, with a profile. Transfer is reading and writing the "
        "socket, and waiting is for the peer. Other is all the rest, such as base OTs, SHA-256, "
        "sorting, page faults and making keys. A star marks a borrowed kernel."
    )
    return Table("shares", "Each phase's time, by kernel", explanation, columns, rows)


def floor_table(findings: Findings) -> Table:
    rows: list[Row] = [
        {
            "Protocol": key.subject,
            "Device": findings.label(key.device),
            "Back end": key.backend,
            "Phase": name,
            "Busier party": floor.role,
            "Kernels": sum(floor.kernels.values()),
            "Traffic": floor.traffic,
            "Floor": floor.seconds,
            "Measured": floor.measured,
            "Measured / floor": floor.ratio,
        }
        for key, phases in floors.floors(findings).items()
        for name, floor in phases.items()
    ]
    columns = [Column("Protocol"), DEVICE, *map(Column, ("Back end", "Phase", "Busier party"))]
    columns += [Column(name, SECONDS) for name in ("Kernels", "Traffic", "Floor", "Measured")]
    columns += [Column("Measured / floor", RATIO)]
    title = "Each phase against its floor"
    return Table("floors", title, floors.DEFINITION, columns, rows, [measured_on(findings)])


def machine_table(findings: Findings) -> Table:
    rows: list[Row] = [
        {
            "Measure": kernel_name(name),
            "Device": findings.label(device),
            "Unit": speed.unit,
            "Units a second": speed.per_second,
        }
        for (device, name), speed in findings.machine.items()
    ]
    columns = [Column("Measure"), DEVICE, Column("Unit"), Column("Units a second", PER_SECOND)]
    explanation = (
        "Best samples of what no back end changes. Send and receive are bare loopback TCP by the "
        "CPU time of each end. First touch is of new memory; stream and random read are of memory "
        "beyond the caches."
    )
    return Table("machine", "Loopback, memory and SHA-256", explanation, columns, rows)


def backend_table(findings: Findings) -> Table:
    rows: list[Row] = []
    for (device, backend), presence in findings.backends.items():
        lent: dict[str, list[str]] = {}
        for key, speed in findings.speeds.items():
            if key[1:] == (device, backend) and speed.lender:
                lent.setdefault(speed.lender, []).append(kernel_name(key.subject))
        borrowed = "; ".join(f"from {name}: {', '.join(lent[name])}" for name in lent)
        row: Row = {"Back end": backend, "Device": findings.label(device)}
        row |= {"State": OUTCOMES.get(presence.status, "failed"), "Reason": presence.reason}
        rows.append(row | {"Variant": presence.variant, "Borrows": borrowed})
    columns = [Column("Back end"), DEVICE, *map(Column, ("State", "Variant", "Borrows", "Reason"))]
    explanation = "A variant is the instruction set that a back end was built for."
    return Table("backends", "Back ends", explanation, columns, rows)


def kernel_detail_table(findings: Findings) -> Table:
    rates, order = kernel_rates(findings), subjects(findings.speeds)
    rows: list[Row] = [
        {
            **_kernel_labels(findings, key),
            "Device": findings.label(key.device),
            "Back end": key.backend,
            "Units a second": speed.per_second,
            "Bytes a unit": speed.bytes_per_unit,
            "Bytes a second": speed.per_second * speed.bytes_per_unit,
            "Cycles a byte": speed.cycles_per_byte,
            "Speed-up": rates[key].speed_up,
            "Borrowed from": speed.lender,
        }
        for key, speed in sorted(findings.speeds.items(), key=lambda k: order.index(k[0].subject))
    ]
    columns = [Column("Kernel"), DEVICE, Column("Back end"), Column("Unit")]
    columns += [Column("Units a second", PER_SECOND), Column("Bytes a unit", BYTES)]
    columns += [Column("Bytes a second", BYTES), Column("Cycles a byte", CYCLES)]
    columns += [Column("Speed-up", RATIO), Column("Borrowed from")]
    explanation = (
        "A unit's bytes are those that it reads; for the PRG and for an AND gate, its output and "
        "its garbled table."
    )
    return Table("kernel-details", "Kernels in full", explanation, columns, rows)
