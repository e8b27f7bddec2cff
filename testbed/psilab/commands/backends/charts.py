"""Which plots there are, and what each shows."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import matplotlib.style

from psilab.commands.backends import floors, links
from psilab.commands.backends.figures import (
    Rate,
    kernel_name,
    kernel_rates,
    measured_on,
    protocol_rates,
    protocol_title,
)
from psilab.commands.backends.findings import Findings, Key, subjects
from psilab.commands.backends.floor_plot import draw_floors
from psilab.commands.backends.link_plot import draw_links
from psilab.commands.backends.rate_plot import draw_rates
from psilab.commands.backends.share_plot import draw_shares
from psilab.report.canvas import STYLE, Canvas
from psilab.report.charts import Chart

Drawing = Callable[[Canvas], None]


SYMMETRIC_UNITS = ("keys", "blocks", "rows", "ANDs")
BRACKETS = "In brackets is the speed-up over portable on the same device."


def _rates(findings: Findings, rates: Mapping[Key, Rate], title: Callable[[Key], str]) -> Drawing:
    panels: dict[str, dict[Key, Rate]] = {}
    for key, rate in rates.items():
        panels.setdefault(title(key), {})[key] = rate
    return partial(draw_rates, findings=findings, panels=panels)


def _protocol_charts(findings: Findings) -> Iterator[tuple[Chart, Drawing]]:
    def title(key: Key) -> str:
        return protocol_title(key, findings.timings[key])

    if rates := protocol_rates(findings):
        caption = (
            f"Both sets' items over a whole run's median time, a thread a party, over loopback. "
            f"{BRACKETS} A question mark: the runs' times overlap. Hatched and starred: mostly in "
            f"borrowed kernels. {measured_on(findings)}"
        )
        chart = Chart("protocols", "Protocols, in items a second", caption)
        yield chart, _rates(findings, rates, title)
    for number, device in enumerate(dict.fromkeys(key.device for key in rates), 1):
        caption = (
            f"{links.MODEL} {links.DEFINITION} The shade shows those rates for the fastest back "
            f"end. Rings are runs on an emulated link. {measured_on(findings, device)}"
        )
        chart = Chart(f"links-{number}", "Predicted time against link speed", caption)
        yield chart, partial(draw_links, findings=findings, device=device)


def _kernel_charts(findings: Findings) -> Iterator[tuple[Chart, Drawing]]:
    def title(key: Key) -> str:
        return f"{kernel_name(key.subject)} ({findings.speeds[key].unit})"

    caption = (
        f"Best samples, on one thread. {BRACKETS} Hatched and starred: borrowed from another back "
        f"end. {measured_on(findings)}"
    )
    for name, kind in (("kernels", "Symmetric"), ("arithmetic", "Public-key")):
        rates = {
            key: rate
            for key, rate in kernel_rates(findings).items()
            if (findings.speeds[key].unit in SYMMETRIC_UNITS) == (name == "kernels")
        }
        if rates:
            chart = Chart(name, f"{kind} kernels, in units a second", caption)
            yield chart, _rates(findings, rates, title)


def _floor_charts(findings: Findings) -> Iterator[tuple[Chart, Drawing]]:
    if panels := floors.of_fastest(findings):
        caption = (
            "A bar is the measured time on the fastest back end, and the bold ratio is a whole "
            "run's over its floor: the busier party's kernels at their best rates, and its bytes "
            f"at bare loopback's. Base OTs and memory are no part of it. {measured_on(findings)}"
        )
        chart = Chart("floors", "Each phase against its floor", caption)
        yield chart, partial(draw_floors, findings=findings, panels=panels)


def _share_charts(findings: Findings) -> Iterator[tuple[Chart, Drawing]]:
    caption = (
        "One profiled run each. Hatched: a kernel borrowed from another back end. Other includes "
        f"base OTs, SHA-256, sorting and page faults. {measured_on(findings)}"
    )
    for protocol in subjects(findings.profiles):
        chart = Chart(f"shares-{protocol}", f"{protocol}: each phase's time, by kernel", caption)
        yield chart, partial(draw_shares, findings=findings, protocol=protocol)


def draw_all(findings: Findings) -> Iterator[tuple[Chart, dict[str, bytes]]]:
    """Each with its files, by suffix."""
    kinds = (_protocol_charts, _floor_charts, _kernel_charts, _share_charts)
    for chart, draw in (each for kind in kinds for each in kind(findings)):
        with matplotlib.style.context(["default", STYLE, {"hatch.linewidth": 0.7}]):
            canvas = Canvas()
            canvas.paragraph(chart.title, bold=True)
            canvas.y += 0.08
            draw(canvas)
            canvas.finish(chart.caption)
            files = canvas.save()
        yield chart, files
