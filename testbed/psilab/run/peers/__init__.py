"""Other PSI programs, timed beside psi on the same sets and link. See docs/peers.md."""
