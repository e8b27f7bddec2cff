"""measure every kernel and protocol on every back end, or resume, and write a report"""

import argparse
from pathlib import Path

from psilab.commands.backends.measuring import measure_all
from psilab.commands.backends.plan import make_plan
from psilab.commands.backends.report import report_comparison
from psilab.commands.common_args import add_inventory, add_programs
from psilab.plan.catalog import Catalog
from psilab.run.testbed import devices_of
from psilab.terminal import say, stderr


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, metavar="DIR", required=True, help="for the records and the report"
    )
    parser.add_argument("--protocols", metavar="A,B", help="only these (default: all)")
    parser.add_argument("--backends", metavar="A,B", help="only these and portable (default: all)")
    parser.add_argument(
        "--repeats", type=int, default=3, metavar="N", help="timed runs of each case (default: 3)"
    )
    add_inventory(parser)
    add_programs(parser)


def run(
    out: Path,
    protocols: str | None,
    backends: str | None,
    repeats: int,
    inventory: Path | None,
    programs: Path | None,
) -> int:
    catalog = Catalog(programs)
    plan = make_plan(catalog, devices_of(inventory), protocols, backends, repeats)
    failures = measure_all(plan, out, inventory, programs)
    if failures:
        say(stderr, f"psilab: {failures} of the runs failed; the same command retries them")
    report_comparison(out)
    return 1 if failures else 0
