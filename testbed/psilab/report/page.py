"""report.html: one file that needs no script and asks for nothing else."""

import base64
from collections.abc import Sequence

import jinja2

from psilab.report.charts import Chart
from psilab.report.table import Table


def to_html(
    title: str,
    facts: Sequence[str],
    tables: Sequence[Table],
    plots: Sequence[tuple[Chart, bytes]],
) -> str:
    """Each plot comes with its SVG. The plots follow the first table."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("psilab.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    # As an image, an SVG can run nothing, and its ids cannot clash with another's.
    images = [(chart, base64.b64encode(svg).decode()) for chart, svg in plots]
    template = environment.get_template("page.html")
    return template.render(title=title, facts=facts, tables=tables, plots=images)
