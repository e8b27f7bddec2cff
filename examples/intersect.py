"""Both parties in one call, and then as a server and a client, which could be on two machines."""

from threading import Thread

import psilab

members = ["ada@example.com", "grace@example.com", "edsger@example.com"]
contacts = ["Grace@Example.com", "alan@example.com"]

print(psilab.intersect(members, contacts, kind="email"))

with psilab.Server(members, listen="127.0.0.1:0", protocol="oprf", kind="email") as server:
    Thread(target=server.serve_forever).start()
    print(psilab.Client(server.address, kind="email").query(contacts))
