"""measure every kernel and protocol on every back end, or resume, and write a report"""

import argparse
from pathlib import Path

from psilab.commands.common_args import add_inventory, add_programs
from psilab.plan.catalog import Catalog
from psilab.run.schedule import exit_status
from psilab.run.testbed import devices_of

from .measuring import measure_all
from .plan import make_plan
from .report import report_comparison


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
    status = exit_status(measure_all(plan, out, inventory, programs))
    report_comparison(out)
    return status
