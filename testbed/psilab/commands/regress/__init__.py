"""The parts of `psilab regress`. docs/regress.md describes the method."""
