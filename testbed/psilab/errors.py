"""Failures that the command reports in one line, without a traceback."""


class PsilabError(Exception):
    """The work could not be done."""

    exit_status = 1


class UsageError(PsilabError):
    """The command line, the experiment or the inventory is wrong."""

    exit_status = 2
