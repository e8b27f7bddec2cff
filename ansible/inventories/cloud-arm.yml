---
# A cloud ARM machine serves the controller over the internet, and itself over loopback.
servers:
  hosts:
    cloud:
      ansible_host: 203.0.113.30
      ansible_user: admin
      ansible_ssh_private_key_file: ~/.ssh/cloud.pem
      psilab_addresses:
        internet: 203.0.113.30
      psilab_listen: 0.0.0.0 # the provider translates the public address, so it cannot be bound
      psilab_port: 7766 # open this in the firewall, to your own address only

clients:
  hosts:
    laptop:
      ansible_connection: local
    cloud:
      psilab_links: []
