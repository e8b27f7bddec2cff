"""The parts of `psilab reproduce`."""
