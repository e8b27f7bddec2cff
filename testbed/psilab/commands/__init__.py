"""One package for each command of psilab.

Its module `command` has a docstring, which is the command's summary, `add_arguments(parser)`, and
`run(**arguments)`, which returns the exit status.
"""
