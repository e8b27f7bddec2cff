"""Rewrites the marked blocks of the README and docs/performance.md from the records in results/.

A block lies between the lines `<!-- figures: NAME -->` and `<!-- end -->`. Its text is what the
function of that name in figure_blocks.py returns.
"""

import re
from pathlib import Path

from figure_blocks import BLOCKS

from psilab import paths

PAGES = (paths.CHECKOUT / "README.md", paths.CHECKOUT / "docs/performance.md")
RESULTS = paths.CHECKOUT / "results"
BLOCK = re.compile(r"^(<!-- figures: (\w+) -->\n).*?^(<!-- end -->)$", re.M | re.S)


def rewritten(text: str, results: Path = RESULTS) -> str:
    if len(BLOCK.findall(text)) != text.count("<!-- figures:"):
        raise SystemExit("A block of figures is not closed, or its mark is not a line of its own")
    # The blank lines keep Markdown from joining a table or a paragraph to a mark.
    return BLOCK.sub(lambda at: f"{at[1]}\n{BLOCKS[at[2]](results)}\n\n{at[3]}", text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(rewritten(page.read_text()))
