"""The parts of `psilab report`."""
