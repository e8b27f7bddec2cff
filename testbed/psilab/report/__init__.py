"""One document model and its writers. It knows no command and no paper.

A command builds a `document.Report` from tables and plots, and `writers.folder` puts it on
the disk in every format. `results` reads records into the cases that those tables show.
"""
