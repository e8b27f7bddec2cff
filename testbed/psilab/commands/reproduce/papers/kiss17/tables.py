"""Tables 3 to 5."""

from collections.abc import Sequence

from psilab.commands.reproduce.papers.exhibits import Grid, Heading, Pair, Row
from psilab.commands.reproduce.papers.figure import EMPTY, power
from psilab.commands.reproduce.papers.kiss17.published import (
    KIB,
    ONLINE,
    SIZES,
    TIMES,
    Cell,
    Cost,
    tabled,
)
from psilab.commands.reproduce.papers.kiss17.readings import Readings, describe
from psilab.commands.reproduce.papers.kiss17.variants import (
    ALL,
    LOW,
    PAPERS,
    RATE_NAMES,
    UPDATED_SERVER,
    Variant,
)

MS = 1000
NO_PHONE = "psilab's cells are empty until -i INVENTORY gives a real device as a client."
PARAMETERS = "The server has 2²⁰ items. The client prepares for 1,024 and asks about one."
TIME_NOTES = [
    "Encryption is both parties' for DH-PSI and ECC-DH-PSI. The filter's time is to build, send "
    "and store it; for those two the client builds it, and nothing is sent.",
    "psilab's base, online and update each include a handshake and durable commits to disk, and "
    "the paper's do not. Its update also includes encrypting the new item.",
]


def _heading(cell: Cell) -> Heading:
    if cell.cost is Cost.ENCRYPTION:
        return Heading(cell.cost, "Setup")
    if cell.rate is None:
        return Heading(cell.cost)
    if cell.cost is Cost.FILTER:
        return Heading(f"Filter, {RATE_NAMES[cell.rate]}", "Setup")
    return Heading(RATE_NAMES[cell.rate], cell.cost)


def _times(table: str, variant: Variant, ours: Readings | None) -> list[Pair]:
    return [
        Pair(tabled(table, variant, cell), ours.seconds(variant, cell) * MS if ours else EMPTY)
        for cell in TIMES
    ]


def table3(pc: Readings) -> Grid:
    rows = [Row([variant.name], _times("table3", variant, pc)) for variant in ALL]
    notes = [*TIME_NOTES, "The next table is the fair comparison for online and update."]
    title = "Table 3: time on a PC, in ms"
    return Grid("table3", title, PARAMETERS, ["Protocol"], list(map(_heading, TIMES)), rows, notes)


def per_item(pc: Readings) -> Grid:
    def row(variant: Variant) -> Row:
        online, update = ONLINE, Cell(Cost.UPDATE, LOW)
        cells = [
            ("table3", online, pc.queried(variant, 1, "phases.online.seconds") * MS),
            ("table3", online, pc.online_each(variant, "seconds") * MS),
            ("table3", update, pc.update_each(variant, "seconds") * MS),
            ("table5", online, pc.online_each(variant, "bytes") / KIB),
            ("table5", update, pc.update_each(variant, "bytes") / KIB),
        ]
        return Row(
            [variant.name], [Pair(tabled(t, variant, cell), ours) for t, cell, ours in cells]
        )

    times = ("Online, alone", "Online, one of 1,024", "Update, one of 1,024")
    return Grid(
        "table3-per-item",
        "For each item: Tables 3 and 5 without psilab's fixed costs",
        "The paper's online phase starts on an open connection, and stores nothing. These queries "
        "do likewise, but NR-PSI's and GC-PSI's requests leave during the base phase, which hides "
        "a round trip and part of the server's answering. "
        f"The update adds the last 1,024 of {power(UPDATED_SERVER)} items at a rate "
        "of 10⁻⁹, and so shares out one handshake and its commits.",
        ["Protocol"],
        [Heading(name, "Time in ms") for name in times]
        + [Heading(name, "Traffic in KiB") for name in times[1:]],
        [row(variant) for variant in ALL],
    )


def table4(phones: Sequence[Readings]) -> Grid:
    rows = [
        Row([describe(phone), variant.name], _times("table4", variant, phone))
        for phone in phones
        for variant in ALL
    ]
    empty = [Row([variant.name], _times("table4", variant, None)) for variant in PAPERS]
    return Grid(
        "table4",
        "Table 4: time on a phone, in ms",
        f"{PARAMETERS} The paper ran both parties in Java, without AES hardware, and on P-256.",
        ["Device", "Protocol"] if phones else ["Protocol"],
        list(map(_heading, TIMES)),
        rows or empty,
        TIME_NOTES if phones else [NO_PHONE],
    )


def table5(pc: Readings) -> Grid:
    def pair(variant: Variant, cell: Cell) -> Pair:
        return Pair(tabled("table5", variant, cell), pc.size(variant, cell) / KIB)

    return Grid(
        "table5",
        "Table 5: traffic and the client's storage, in KiB",
        f"{PARAMETERS} psilab's traffic is all that crosses the connection, in both directions.",
        ["Protocol"],
        list(map(_heading, SIZES)),
        [Row([variant.name], [pair(variant, cell) for cell in SIZES]) for variant in ALL],
        ["The next table itemises each cell that differs by more than 3% and its rounding."],
    )
