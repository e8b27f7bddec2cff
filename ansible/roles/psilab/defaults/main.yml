---
psilab_dir: "{{ '/data/local/tmp/psilab' if psilab_adb_serial is defined else '~/.psilab' }}"
psilab_adb: adb
psilab_port: 0
psilab_programs: "{{ playbook_dir | dirname }}/build"
