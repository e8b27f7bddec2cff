---
# The controller serves a phone. USB carries the commands; the phone's WiFi carries what is measured.
servers:
  hosts:
    desktop:
      ansible_connection: local
      psilab_addresses:
        home-wifi: 198.51.100.10

clients:
  hosts:
    phone:
      psilab_adb_serial: "0123456789ABCDEF" # from `adb devices`
      psilab_cpus: "7" # the last core is usually a big one
