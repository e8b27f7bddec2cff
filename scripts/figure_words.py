"""Picks cases from a folder of results/, and writes their figures as Markdown."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from psilab.commands.report.peers import Pair, pair_up
from psilab.devices.device import ROLES
from psilab.report.results.cases import Result, collect_results, grouped
from psilab.report.results.runs import load_runs
from psilab.report.text import listed
from psilab.report.units import BYTES, SECONDS
from psilab.report.views.keys import keys_of, spelling

PEERS = {
    "volepsi": "volePSI",
    "volepsi-fast": "tuned volePSI",
    "volepsi-circuit": "volePSI's circuit PSI",
    "openmined": "OpenMined PSI",
    "apsi": "Microsoft APSI",
    "libote-kkrt": "libOTe's KKRT",
    "secretflow-rr22-unique": "SecretFlow's RR22",
}


class Cases(list[Result]):
    def where(self, **wanted: object) -> "Cases":
        """By the keys of a view, as in `where(protocol="vole", server_size="2^20")`."""

        def passes(case: Result) -> bool:
            has = {key: spelling(entry.value) for key, entry in keys_of(case).items()}
            return all(has.get(key) == spelling(value) for key, value in wanted.items())

        return Cases(filter(passes, self))

    def one(self, **wanted: object) -> Result:
        if len(found := self.where(**wanted)) != 1:
            raise SystemExit(f"A figure needs one case with {wanted}, and there are {len(found)}")
        return found[0]


def read(folder: Path) -> Cases:
    return Cases(collect_results(load_runs(folder)))


def name(case: Result) -> str:
    protocol = case.setting.protocol
    if case.setting.peer:
        return PEERS.get(protocol, protocol)
    if case.record.at("case.command") == "job":
        return "`psilab job`"
    on_portable = case.setting.client.asked == "portable"
    return f"`{protocol}`" + " on `portable`" * on_portable


def link(case: Result) -> str:
    """A preset's name, or else its rate."""
    named = case.setting.link.name
    return keys_of(case)["link_rate"].text if "," in named else named


def sizes(case: Result) -> str:
    return keys_of(case)["sizes"].text


def seconds(case: Result) -> float:
    return case.total("seconds").median


def time(case: Result) -> str:
    return SECONDS.with_spread(case.total("seconds"))


def traffic(case: Result) -> str:
    return BYTES.show(case.traffic.median) if case.traffic else "not counted"


def median(case: Result, path: str) -> float:
    if (found := case.median(path)) is None:
        raise SystemExit(f"A figure needs {path} of {name(case)}, which its records lack")
    return found


def larger_party(case: Result, field: str) -> float:
    return max(median(case, f"{role}.{field}") for role in ROLES)


def memory(case: Result) -> str:
    return BYTES.show(larger_party(case, "peak_memory_bytes"))


def ratio(peer: Result, ours: Result) -> str:
    return f"{seconds(peer) / seconds(ours):.1f}"


def machine(case: Result) -> str:
    return re.sub(r";.*\)", ")", case.record.client.machine.cpu or "")


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    first, *rest = (f"| {' | '.join(row)} |" for row in (heads, *rows))
    return "\n".join([first, "|---" * len(heads) + "|", *rest])


def where_peers_win(cases: Sequence[Result]) -> str:
    """By the medians, in time or by over 1% in traffic, for each of our protocols."""

    def sends_less(pair: Pair) -> bool:
        theirs, ours = pair.peer.traffic, pair.ours.traffic
        return bool(theirs and ours and theirs.median < 0.99 * ours.median)

    sentences = []
    for ours, pairs in grouped(pair_up(cases), lambda pair: name(pair.ours)).items():
        pairs.sort(key=lambda pair: pair.ours.record.link.down_bits_per_second or 0)
        wins = []
        for peer, own in grouped(pairs, lambda pair: name(pair.peer)).items():
            links = [link(pair.ours) for pair in own if seconds(pair.peer) < seconds(pair.ours)]
            ways = ["sends less"] * any(map(sends_less, own))
            ways += [f"is faster on {listed(links)} links"] if links else []
            wins += [f"{peer} {' and '.join(ways)}"] if ways else []
        sentences += [f"Against {ours}, {'; '.join(wins)}."] if wins else []
    rest = "Otherwise no peer" if sentences else "No peer"
    return " ".join([*sentences, f"{rest} is faster, or sends less where that was counted."])
