"""The parts of `psilab backends`, which docs/backends.md describes.

`plan` and `measuring` make the records. All else works from those alone.
"""

from psilab.commands.backends.folder import holds_comparison, report

__all__ = ["holds_comparison", "report"]
