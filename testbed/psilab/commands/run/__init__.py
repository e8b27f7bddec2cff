"""The parts of `psilab run`."""
