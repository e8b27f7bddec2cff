"""The parts of `psilab backends`, which docs/backends.md describes.

`plan` and `measuring` make the records. All else works from those alone.
"""
