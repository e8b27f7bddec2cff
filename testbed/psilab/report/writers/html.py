"""report.html: one file that needs no script and asks for nothing else."""

import base64
import itertools
from collections.abc import Mapping

import jinja2

from psilab.report.document import Report
from psilab.report.plots.canvas import Plot


def to_html(report: Report, svgs: Mapping[str, bytes]) -> str:
    """`svgs` are by the plots' names."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    # Plots that follow one another stand side by side.
    runs = itertools.groupby(filter(None, report.sections), lambda each: isinstance(each, Plot))
    return environment.get_template("page.html").render(
        report=report,
        runs=[(are_plots, list(sections)) for are_plots, sections in runs],
        # As an image, an SVG can run nothing, and its ids cannot clash with another's.
        images={name: base64.b64encode(svg).decode() for name, svg in svgs.items()},
    )
