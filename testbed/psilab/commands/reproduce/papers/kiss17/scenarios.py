"""The slides' two scenarios: malware detection and contact discovery for messaging."""

from collections.abc import Sequence
from decimal import Decimal

from psilab.commands.reproduce.papers.exhibits import Grid, Heading, Pair, Row
from psilab.commands.reproduce.papers.figure import EMPTY, Figure, power, published
from psilab.commands.reproduce.papers.kiss17.published import DATA, MIB
from psilab.commands.reproduce.papers.kiss17.readings import Readings, describe, scaled
from psilab.commands.reproduce.papers.kiss17.tables import NO_PHONE
from psilab.commands.reproduce.papers.kiss17.variants import (
    ECC,
    GC,
    MALWARE,
    MESSAGING,
    NR,
    OURS,
    RATE_NAMES,
    SLIDES,
    Scenario,
    Variant,
)

UNITS: dict[str, Decimal | int] = {
    "ms": Decimal("0.001"),
    "sec": 1,
    "min": 60,
    "hour": 3600,
    "days": 86400,
    "MB": 1,
    "GB": 1024,
}
"""In seconds or MiB."""
COLUMNS = [
    Heading(unit, phase) for phase in ("Base", "Setup", "Online") for unit in ("seconds", "MiB")
]
BASE_TIME, BASE_TRAFFIC, SETUP_TIME, SETUP_TRAFFIC, ONLINE_TIME, _ = range(6)
DERIVED = "The slides' own extrapolation."
SUMMED = "The sum of the PC's encryption in Table 3 and the phone's filter in Table 4."
AS_TABLED = {
    ("malware_pc", SETUP_TIME),
    ("malware_pc", SETUP_TRAFFIC),
    ("malware_phone", SETUP_TRAFFIC),
}
"""The slides' cells that the paper measured."""


def _printed(text: str, note: str, measured: bool = False) -> Figure:
    number, unit = text.split()
    value = Decimal(number) if UNITS[unit] == 1 else (Decimal(number) * UNITS[unit]).normalize()
    return published(
        value, note if measured else f"{DERIVED}\n{note}".strip(), extrapolated=not measured
    )


def _slip(slide: str, variant: Variant, column: int) -> str:
    if variant == GC and column == BASE_TIME:
        return "This is the paper's time for 1,024 items."
    if variant == ECC and slide != "malware_pc" and column in (SETUP_TIME, ONLINE_TIME):
        return "A slip: this is DH-PSI's figure, in the finite field."
    if variant == ECC and slide == "messaging_phone" and column == SETUP_TRAFFIC:
        return "A slip: this is DH-PSI's figure, in the finite field."
    if variant == NR and slide != "malware_pc" and column == BASE_TIME:
        return "This is the paper's time for 1,024 items."
    if variant == NR and column == BASE_TRAFFIC:
        return "As in Table 6's formula, which gives twice the traffic that Table 5 does."
    return ""


def _theirs(slide: str, variant: Variant) -> list[Figure]:
    cells = [EMPTY] * len(COLUMNS)
    for column, text in enumerate(DATA[slide].get(variant.name, [])):
        note = _slip(slide, variant, column)
        if (slide, column) == ("malware_phone", SETUP_TIME):
            note = f"{SUMMED}\n{note}"
        cells[column] = _printed(text, note, (slide, column) in AS_TABLED)
    if variant in OURS and (cuckoo := DATA[slide].get("cuckoo_filter")):
        note = "The slides' figure for the cuckoo filter of Resende and Aranha 2017."
        cells[SETUP_TRAFFIC] = _printed(cuckoo, note)
    return cells


def _ours(ours: Readings, scenario: Scenario, variant: Variant) -> list[Figure]:
    visit = variant.visit(scenario, bool(ours.phone))
    size, rate = scenario.server_size, scenario.rate
    encryption = scaled(lambda n: ours.encryption(variant, n), size)
    return [
        ours.of(visit, "phases.base.seconds"),
        ours.of(visit, "phases.base.bytes") / MIB,
        encryption + ours.filter_seconds(variant, size, rate),
        ours.setup_bytes(variant, size, rate) / MIB,
        ours.of(visit, "phases.online.seconds"),
        ours.of(visit, "phases.online.bytes") / MIB,
    ]


def _explain(scenario: Scenario) -> str:
    return (
        f"The server has {power(scenario.server_size)} items, in a filter with a rate of "
        f"{RATE_NAMES[scenario.rate]}. The client prepares for {scenario.prepared} and asks about "
        f"{scenario.client_size}. Setup is encryption and the filter, as in Table 3. psilab's base "
        "and online are measured against a small stored database, with a handshake and commits. "
        "The slides' figures are converted to seconds and MiB."
    )


def _on_pc(pc: Readings, scenario: Scenario, title: str, slide: str) -> Grid:
    """Where the slides have only a phone, its server's time and its traffic still compare."""
    borrowed = slide.endswith("phone")
    rows = []
    for variant in SLIDES:
        theirs = _theirs(slide, variant)
        if borrowed:
            theirs[BASE_TIME] = theirs[ONLINE_TIME] = EMPTY
        rows.append(Row([variant.name], list(map(Pair, theirs, _ours(pc, scenario, variant)))))
    notes = ["The slides time base and online only on a phone: see the next table."] * borrowed
    return Grid(scenario.name, title, _explain(scenario), ["Protocol"], COLUMNS, rows, notes)


def _on_phones(phones: Sequence[Readings], scenario: Scenario, title: str) -> Grid:
    slide = f"{scenario.name}_phone"
    rows = [
        Row(
            [describe(phone), variant.name],
            list(map(Pair, _theirs(slide, variant), _ours(phone, scenario, variant))),
        )
        for phone in phones
        for variant in SLIDES
    ]
    empty = [
        Row([variant.name], list(map(Pair, _theirs(slide, variant))))
        for variant in SLIDES
        if variant not in OURS
    ]
    heads = ["Device", "Protocol"] if phones else ["Protocol"]
    name, notes = f"{scenario.name}-phone", [] if phones else [NO_PHONE]
    return Grid(name, title, _explain(scenario), heads, COLUMNS, rows or empty, notes)


def grids(pc: Readings, phones: Sequence[Readings]) -> list[Grid]:
    return [
        _on_pc(pc, MALWARE, "Malware, PC: the slides' malware detection", "malware_pc"),
        _on_phones(phones, MALWARE, "Malware, phone: the slides' malware detection"),
        _on_pc(pc, MESSAGING, "Messaging, PC: the slides' contact discovery", "messaging_phone"),
        _on_phones(phones, MESSAGING, "Messaging, phone: the slides' contact discovery"),
    ]
