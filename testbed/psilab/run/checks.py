"""Holds a finished run against its link and its devices' sensors."""

import math

from psilab.plan.case import ROLES
from psilab.run.records import Record

RATE_TOLERANCE = 0.05
DELAY_TOLERANCE = 0.1
DELAY_TOLERANCE_SECONDS = 1e-3


def transfer_times(record: Record) -> tuple[float, float]:
    """A link without a cap has no rates, and a peer's bytes may be unknown."""
    link = record["link"]
    return (
        8 * (record["server"]["bytes_sent"] or 0) / (link["down_bits_per_second"] or math.inf),
        8 * (record["client"]["bytes_sent"] or 0) / (link["up_bits_per_second"] or math.inf),
    )


def link_time(record: Record) -> float:
    round_trips: float = record["rounds"] / 2 * record["link"]["rtt_seconds"]
    return sum(transfer_times(record)) + round_trips


def _beats_link(record: Record) -> str | None:
    floor = max(transfer_times(record))
    if record["seconds"] >= floor:
        return None
    return f"took {record['seconds']:.4g} s, but its link's slower direction needs {floor:.4g} s"


def _emulation_errors(link: Record) -> list[str]:
    measured = link["measured"]
    errors = []
    for direction in ("down", "up") if link["down_bits_per_second"] else ():
        asked, got = (rates[f"{direction}_bits_per_second"] / 1e6 for rates in (link, measured))
        if abs(got - asked) > RATE_TOLERANCE * asked:
            errors.append(f"the emulated link gave {got:.4g} Mbit/s {direction}, not {asked:g}")
    asked, got = link["rtt_seconds"], measured["rtt_seconds"]
    if abs(got - asked) > max(DELAY_TOLERANCE * asked, DELAY_TOLERANCE_SECONDS):
        errors.append(f"the emulated round trip was {got * 1e3:.4g} ms, not {asked * 1e3:g}")
    return errors


def _was_throttled(party: Record) -> bool:
    before, after = party["before"], party["after"]
    counted = (after["throttle_events"] or 0) > (before["throttle_events"] or 0)
    return bool(before["throttled"] or after["throttled"] or counted)


def failure(record: Record) -> str | None:
    """Why the run cannot count, if it cannot."""
    if record["correct"] is not True:
        return "the result differs from the known intersection"
    return _beats_link(record) if record["link"]["emulated"] else None


def flags(record: Record) -> list[str]:
    """Doubts about a run that counts. A real link's rate may have risen since it was measured."""
    link = record["link"]
    doubts = _emulation_errors(link) if link["emulated"] else [*filter(None, [_beats_link(record)])]
    if (connections := record.get("peer", {}).get("connections", 0)) > 1:
        doubts.append(f"it dialled {connections} connections, and each had the link's whole rate")
    throttled = (record[role]["name"] for role in ROLES if _was_throttled(record[role]))
    return [*doubts, *(f"{name} was throttled" for name in dict.fromkeys(throttled))]
