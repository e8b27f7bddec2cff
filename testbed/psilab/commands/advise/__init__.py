"""Which protocol to choose, from measured records. docs/choosing.md has the method."""
