"""psilab's testbed: runs experiments on devices, and reports on their records."""
