"""The parts of `psilab doctor`."""
