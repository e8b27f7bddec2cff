"""The paper's claims, each as a test of the records."""

from collections.abc import Iterator

from ..claims import Claim, check
from ..measurements import Measurements
from .benchmarks import SETTINGS

MARGIN = 0.1
BOUND = 2.0**-40


def claims(measured: Measurements) -> Iterator[Claim]:
    for table, client_size, claimed in (("table1", 1024, 2.4), ("table3", 256, 11.2)):
        setting = next(each for each in SETTINGS[table] if each.client_size == client_size)
        megabytes = measured.get(setting.workload, "bytes") / 1e6
        labels = f" with labels of {setting.label_size} bytes" if setting.label_size else ""
        yield check(
            f"A query of {client_size:,} items among 2²⁰{labels} takes {claimed} MB.",
            table.replace("table", "Table "),
            [megabytes],
            megabytes.value <= (1 + MARGIN) * claimed,
            f"{megabytes} MB. The bar is {MARGIN:.0%} over the claim.",
        )

    bounds = {
        setting.parameters: bound
        for settings in SETTINGS.values()
        for setting in settings
        if setting.parameters != "auto"
        and (bound := measured.get(setting.workload, "false_positive_bound"))
    }
    above = [f"{name} {each / BOUND} times" for name, each in bounds.items() if each.value > BOUND]
    yield check(
        "A run has a false positive with a chance of at most 2⁻⁴⁰.",
        "§5.1",
        bounds.values(),
        not above,
        f"psilab's bound, which counts every partition as full, is above that for {len(above)} of "
        f"the {len(bounds)} sets that ran{': ' * bool(above)}{', '.join(above)}.",
    )

    small, large = (
        measured.get(setting.workload, "bytes")
        for setting in SETTINGS["table1"]
        if setting.parameters in ("1M-1024-com", "16M-1024")
    )
    yield check(
        "A server 16 times as large needs less than twice the traffic.",
        "Table 1",
        [small, large],
        large.value < 2 * small.value,
        f"{large / small} times, from 2²⁰ to 2²⁴ with 1,024 items.",
    )
