"""What to measure: experiment files, their cases, and what psi can do."""
