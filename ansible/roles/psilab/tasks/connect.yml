---
- name: Leave out a device that has already failed
  ansible.builtin.meta: end_host
  when: inventory_hostname in _psilab_failed | default([])

- name: Find the route to the device
  psilab_route:
  register: _psilab_route

- name: Take that route
  ansible.builtin.set_fact:
    ansible_connection: "{{ _psilab_route.connection }}"
    ansible_ssh_args: "{{ _psilab_route.ssh_args }}"
