"""The devices of the testbed: inventory, deployment, shells, sensors and links."""
