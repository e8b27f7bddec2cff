---
# ansible-playbook -i INVENTORY ansible/deploy.yml
- name: Deploy psilab
  hosts: servers:clients
  gather_facts: false
  any_errors_fatal: false
  roles:
    - psilab
  tasks:
    - name: Install the program and its scripts
      ansible.builtin.import_role:
        name: psilab
        tasks_from: deploy
