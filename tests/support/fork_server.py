"""Imports Rebuttal once, with stand-ins for the outside programs, and forks for each process.

Starting Python and importing the package cost more than most commands do. The server ends when its
stdin does.
"""

import fcntl
import functools
import gc
import json
import os
import pkgutil
import select
import signal
import socket
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import rebuttal
from rebuttal import sandbox
from rebuttal.cli import arguments
from rebuttal.privacy import masking
from rebuttal.providers import PROVIDERS
from rebuttal.sandbox import canary, sandboxes
from rebuttal.session import launch
from support import stand_ins
from support.forks import Fork


def start_worker(session_id, lock):
    """The caller has threads and an open database, so it cannot safely fork by itself."""
    with open(os.devnull, "r+b") as null:
        Fork(["_work", session_id], os.environ, ".", [*[null.fileno()] * 3, lock]).detach()


def install_stand_ins():
    PROVIDERS.update({name: stand_ins.Scripted(real) for name, real in PROVIDERS.items()})
    sandboxes.installed = stand_ins.installed_sandboxes
    canary.first_sound = stand_ins.trusting(canary.first_sound)
    sandbox.probe = stand_ins.probe
    launch.start_worker = start_worker


def warm_up():
    """Do once what every fork would otherwise do for itself."""
    for module in pkgutil.walk_packages(rebuttal.__path__, "rebuttal."):
        if not module.name.endswith(".__main__"):
            import_module(module.name)
    for name in ("hashlib", "locale"):
        import_module(name)
    arguments.parser = functools.cache(arguments.parser)
    arguments.parser()
    masking.mask("")  # This compiles its patterns.
    gc.disable()  # A fork's collector would touch, and so copy, every page.


def reap(*_):
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def accept(listener):
    """Returns only in a fork, with the connection that asked for it."""
    signal.signal(signal.SIGCHLD, reap)
    while sys.stdin not in select.select([sys.stdin, listener], [], [])[0]:
        connection, _ = listener.accept()
        if os.fork() == 0:
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            return connection
        connection.close()
    sys.exit()


def become(connection):
    """Take on the folder, streams, environment and arguments that were asked for."""
    folder, *descriptors = socket.recv_fds(connection, 1, 16)[1]
    with connection.makefile("rb") as lines:
        order = json.loads(lines.readline())
    os.setsid()
    os.fchdir(folder)
    os.close(folder)
    for number, descriptor in enumerate(descriptors[:3]):
        os.dup2(descriptor, number)
        os.close(descriptor)
    # Python's own streams remember what kind of file they were opened on.
    sys.stdin = os.fdopen(0, closefd=False)
    sys.stdout = os.fdopen(1, "w", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, closefd=False)
    os.environ.clear()
    os.environ.update(order["env"])
    sys.argv = [rebuttal.__path__[0], *order["arguments"]]


def register():
    """/proc shows a fork as the server, so its world knows it by a file, locked while it lives."""
    file = Path(os.environ["SCRIPTED_FORKS"], str(os.getpid()))
    file.write_bytes(os.fsencode(" ".join(["python3", *sys.argv, ""])))
    fcntl.flock(os.open(file, os.O_RDONLY), fcntl.LOCK_EX)


def run():
    """The status with which Python would exit."""
    try:
        return import_module("rebuttal.cli").main(sys.argv[1:])
    except SystemExit as stop:
        return stop.code or 0
    except Exception:  # noqa: BLE001 - this stands for the top of the interpreter
        sys.excepthook(*sys.exc_info())
        return 1


def main():
    install_stand_ins()
    warm_up()
    with socket.socket(fileno=int(sys.argv[1])) as listener:
        connection = accept(listener)
    become(connection)
    register()
    caller = connection.detach()  # It stays open to the very end, which the caller waits for.
    os.write(caller, b"%10d" % os.getpid())
    status = run()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    with suppress(BrokenPipeError):  # nobody waits for a worker
        os.write(caller, b"%d" % status)
    os._exit(status)  # Python's own clean-up would also copy every page.


if __name__ == "__main__":
    main()
