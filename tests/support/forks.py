"""Asks the fork server for a Rebuttal process, which then has nothing left to import.

Run as a program, this passes on its own arguments and streams, and exits as that process does.
"""

import json
import os
import socket
import sys

ADDRESS_VARIABLE = "SCRIPTED_FORK_SERVER"
KILLED = -1  # the status of a process that ended without telling its own


class Fork:
    """A running `rebuttal ARGUMENTS`. It inherits `descriptors`, the first three as its streams."""

    def __init__(self, arguments, env, cwd, descriptors):
        self.returncode = None
        self._connection = socket.socket(socket.AF_UNIX)
        self._connection.connect(env[ADDRESS_VARIABLE])
        folder = os.open(cwd, os.O_RDONLY)
        socket.send_fds(self._connection, [b"."], [folder, *descriptors])
        os.close(folder)
        order = {"arguments": list(map(os.fspath, arguments)), "env": dict(env)}
        self._connection.sendall(json.dumps(order).encode() + b"\n")
        self.pid = int(self._connection.recv(10, socket.MSG_WAITALL))

    def wait(self, timeout=None):
        if self.returncode is None:
            self._connection.settimeout(timeout)
            told = b"".join(iter(lambda: self._connection.recv(10), b""))
            self.returncode = int(told or KILLED)
            self.detach()
        return self.returncode

    def detach(self):
        self._connection.close()


if __name__ == "__main__":
    sys.exit(Fork(sys.argv[1:], os.environ, ".", [0, 1, 2]).wait())
