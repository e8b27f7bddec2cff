---
# ansible-playbook -i INVENTORY ansible/clean.yml
- name: Remove psilab
  hosts: servers:clients
  gather_facts: false
  any_errors_fatal: false
  roles:
    - psilab
  tasks:
    - name: Remove what was deployed
      ansible.builtin.import_role:
        name: psilab
        tasks_from: clean
