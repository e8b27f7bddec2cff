"""The parts of `psilab clean`."""
