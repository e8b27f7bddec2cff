"""Works out how to reach a host, without contacting it.

Returns the `connection` and `ssh_args` for later tasks, and `shell`: the words that run their next
word on the host by the same route, for the testbed to use outside Ansible.
"""

import shlex
import shutil
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase

# ssh keeps the first value of an option, so these go ahead of the user's. A shared connection would
# outlive an interrupted run, and would answer for a device that has vanished.
SSH_OPTIONS = (
    "BatchMode=yes",
    "ControlMaster=no",
    "ControlPath=none",
    "ServerAliveInterval=5",
    "ServerAliveCountMax=2",
)


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: Any = None) -> dict[str, Any]:
        connection = self._connection.transport
        ssh_args: list[str] = []
        if "psilab_adb_serial" in task_vars:
            connection = "psilab_adb"
            adb = self._templar.template(task_vars["psilab_adb"])
            serial = self._templar.template(task_vars["psilab_adb_serial"])
            shell = [find_adb(adb), "-s", serial, "shell", "-T"]
        elif connection == "local":
            shell = ["sh", "-c"]
        elif connection == "ssh":
            ssh_args = [word for option in SSH_OPTIONS for word in ("-o", option)]
            ssh_args += shlex.split(self._connection.get_option("ssh_args") or "")
            shell = self.ssh_command(ssh_args)
        else:
            raise AnsibleActionFail(
                f"psilab cannot use the {connection} connection; "
                "set ansible_connection to ssh or local, or set psilab_adb_serial"
            )
        return {
            "changed": False,
            "connection": connection,
            "ssh_args": shlex.join(ssh_args),
            "shell": shell,
        }

    def ssh_command(self, ssh_args: list[str]) -> list[str]:
        """Follows the order of Ansible's ssh plugin, so that the same settings win."""
        option = self._connection.get_option
        if option("password"):
            raise AnsibleActionFail(
                "psilab cannot log in with a password; install a key with ssh-copy-id, "
                "and remove ansible_password"
            )
        if option("private_key"):
            raise AnsibleActionFail(
                "psilab cannot use ansible_private_key; set ansible_ssh_private_key_file, "
                "or add the key to your ssh-agent"
            )
        words = [option("ssh_executable"), *ssh_args]
        if not option("host_key_checking"):
            words += ["-o", "StrictHostKeyChecking=no"]
        if port := option("port"):
            words += ["-o", f"Port={port}"]
        if key := option("private_key_file"):
            words += ["-o", f'IdentityFile="{Path(key).expanduser().absolute()}"']
        if user := option("remote_user"):
            words += ["-o", f'User="{user}"']
        words += ["-o", f"ConnectTimeout={option('timeout')}"]
        words += shlex.split(option("ssh_common_args") or "")
        words += shlex.split(option("ssh_extra_args") or "")
        return [*words, "-T", "--", option("host")]


def find_adb(adb: str) -> str:
    if found := shutil.which(adb):
        return str(Path(found).absolute())
    raise AnsibleActionFail(
        f"{adb} is not on the controller; install Android's platform tools, or set psilab_adb"
    )
