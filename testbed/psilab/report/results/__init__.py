"""Records as runs, cases and problems, and the tables that several reports share."""
