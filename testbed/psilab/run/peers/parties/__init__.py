"""The parties of the peers that are libraries. Each is a script that needs nothing of psilab."""
