"""The text of each block of figures, from the folder that holds all results."""

from collections.abc import Callable, Sequence
from pathlib import Path

from figure_words import (
    larger_party,
    link,
    machine,
    median,
    memory,
    name,
    ratio,
    read,
    seconds,
    sizes,
    table,
    time,
    traffic,
    where_peers_win,
)

from psilab.commands.report.peers import Pair, pair_up
from psilab.report.results.cases import Result
from psilab.report.units import BYTES, RATIO, SECONDS, power
from psilab.report.views.keys import keys_of

RATES = ("100mbit,1ms", "500mbit,1ms", "2gbit,1ms", "10gbit,1ms")


def link_speed_plot(results: Path) -> str:
    cases = read(results / "link-speed")
    return (
        "![Time against link speed](results/link-speed/plots/link-speed.svg)\n\n"
        f"The links are emulated, on an {machine(cases.one(protocol='bark', link='loopback'))}."
    )


def link_speed_headline(results: Path) -> str:
    cases = read(results / "link-speed")
    timed, files = cases.where(clock="protocol"), cases.where(clock="files", link="wifi")
    vole = timed.one(protocol="vole", link="loopback")

    def over_volepsi(on: str) -> str:
        both = (timed.one(protocol=each, link=on) for each in ("volepsi", "volepsi-fast"))
        return ratio(min(both, key=seconds), timed.one(protocol="vole", link=on))

    secretflow = ratio(files.one(protocol="secretflow-rr22-unique"), files.one(protocol="vole"))
    return (
        f"With one thread a party on an {machine(vole)}, `vole` intersects {sizes(vole)} items "
        f"in {SECONDS.show(seconds(vole))} and {traffic(vole)} of traffic.\n"
        f"That is {over_volepsi('loopback')} times as fast as volePSI at its best, and "
        f"{over_volepsi(RATES[0])} times on an emulated 100 Mbit/s link. From file to file on "
        f"emulated WiFi it is {secretflow} times as fast as SecretFlow."
    )


def link_speed_table(results: Path) -> str:
    cases = read(results / "link-speed")

    def grid(clock: str, protocols: Sequence[str], links: Sequence[str]) -> str:
        rows = [[cases.one(protocol=p, clock=clock, link=on) for on in links] for p in protocols]
        return table(
            [f"{clock} clock", "traffic", *map(link, rows[0])],
            ([name(row[0]), traffic(row[0]), *map(time, row)] for row in rows),
        )

    vole = cases.one(protocol="vole", clock="protocol", link="loopback")
    timed = ("vole", "bark", "volepsi", "volepsi-fast", "libote-kkrt")
    paragraphs = (
        f"These medians, with 95% intervals, are for {sizes(vole)} items on an "
        f"{machine(vole)}, from [`link-speed`](../results/link-speed).",
        grid("protocol", timed, (*RATES, "loopback")),
        grid("files", ("vole", "secretflow-rr22-unique"), ("wifi", "loopback")),
        where_peers_win(cases),
    )
    return "\n\n".join(paragraphs)


def beside_peers(results: Path, folder: str) -> Pair:
    """The peer, and the fastest of our cases beside it."""
    pairs = pair_up(read(results / folder))
    return min(pairs, key=lambda pair: seconds(pair.ours))


def peers_headline(results: Path) -> str:
    circuit, oprf, he = (beside_peers(results, each) for each in ("circuit", "openmined", "apsi"))
    return (
        f"At that size `circuit` counts the shared items in {SECONDS.show(seconds(circuit.ours))}, "
        f"{ratio(*circuit)} times as fast as volePSI.\n"
        f"For a small client, `oprf` is {ratio(*oprf)} times as fast as {name(oprf.peer)}, and "
        f"`he` {ratio(*he)} times as fast as {name(he.peer)}."
    )


def peers_table(results: Path) -> str:
    def row(folder: str, pair: Pair) -> list[str]:
        peer, ours = pair
        return [
            *(f"[{name(ours)}](../results/{folder})", name(peer), sizes(ours)),
            *(str(ours.record.clock), time(ours), time(peer)),
            *(RATIO.with_spread(pair.time_ratio), traffic(ours), traffic(peer)),
        ]

    folders = ("circuit", "jobs", "openmined", "apsi", "paillier")
    cases = {folder: read(results / folder) for folder in folders}
    heads = ["ours", "peer", "sets", "clock", "our time", "its time", "speed-up"]
    rows = (row(folder, pair) for folder in folders for pair in pair_up(cases[folder]))
    every = (case for own in cases.values() for case in own)
    wins = where_peers_win([case for case in every if case.setting.client.asked != "portable"])
    return f"{table([*heads, 'our traffic', 'its traffic'], rows)}\n\n{wins}"


def costs(head: str, rows: Sequence[tuple[str, Result]]) -> str:
    return table(
        [head, "sets", "time", "traffic", "the larger party's memory"],
        ([label, sizes(case), time(case), traffic(case), memory(case)] for label, case in rows),
    )


def options_table(results: Path) -> str:
    def label(case: Result) -> str:
        keys = keys_of(case)
        label_size = keys["label-size"].value if "label-size" in keys else 0
        details = {
            f"{label_size}-byte labels": label_size,
            "TLS": keys["encryption"].value == "pair-key",
            "2 threads": keys["threads"].value == 2,
        }
        return ", ".join([name(case), *(text for text, applies in details.items() if applies)])

    rows = [(label(case), case) for case in read(results / "options")]
    rows.sort(key=lambda row: (row[1].setting.protocol, row[1].sizes, row[0]))
    circuit = read(results / "circuit").where(protocol="circuit")
    rows += [(f"`circuit`, {keys_of(case)['op'].text}", case) for case in circuit]
    return costs("protocol", rows)


WORKERS = 32


def jobs_table(results: Path) -> str:
    cases = read(results / "jobs").where(protocol="vole")
    largest = max(cases, key=lambda case: case.sizes)
    rows = largest.sizes[0]
    cpu, disk = (larger_party(largest, each) / rows for each in ("cpu_seconds", "peak_disk_bytes"))
    sent = median(largest, "bytes") / rows

    def projected(size: int) -> str:
        return (
            f"{size * cpu / WORKERS:.0f} s, {size * sent / 1e9:.0f} GB of traffic and "
            f"{size * disk / 1e9:.0f} GB of disk for {power(size)} rows"
        )

    labelled = [(f"{name(case)}, {case.record.at('case.format')}", case) for case in cases]
    return (
        f"{costs('program and format', labelled)}\n\n"
        f"At {power(rows)}, a row cost the busier party {cpu * 1e9:.0f} ns of CPU time and "
        f"{disk:.0f} bytes of disk. A **projection** from that, for {WORKERS} workers a side with "
        f"a core each, gives {projected(10**9)}, and {projected(10**10)}."
    )


KALES = {"wifi": "2.92 s", "lte": "6.53 s"}
"""The online times in Kales, Rechberger, Schneider, Senker and Weinert (2019)."""


def prepared_query_table(results: Path) -> str:
    cases = read(results / "prepared-query")
    on = {each: cases.one(link=each) for each in KALES}
    stored = (
        BYTES.show(median(on["wifi"], f"{role}.storage_bytes")) for role in ("server", "client")
    )
    return table(
        ["link", "our time, emulated", "our traffic", "the paper's time, on a phone"],
        ([f"`{each}`", time(case), traffic(case), KALES[each]] for each, case in on.items()),
    ) + "\n\nThe database takes {} of disk, and the client's state {}.".format(*stored)


BLOCKS: dict[str, Callable[[Path], str]] = {
    block.__name__: block
    for block in (
        *(link_speed_plot, link_speed_headline, link_speed_table, peers_headline, peers_table),
        *(options_table, jobs_table, prepared_query_table),
    )
}
