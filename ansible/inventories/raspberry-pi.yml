---
# The controller serves two boards: one on Ethernet and WiFi, one on WiFi alone.
servers:
  hosts:
    desktop:
      ansible_connection: local
      psilab_addresses: # where clients find the server, on each real link
        ethernet: 192.0.2.10
        home-wifi: 198.51.100.10

clients:
  vars:
    ansible_user: pi
  hosts:
    pi4:
      ansible_host: 192.0.2.21 # where the controller finds the board
      psilab_cpus: "3"
    zero2:
      ansible_host: 198.51.100.22
      psilab_links: [home-wifi]
