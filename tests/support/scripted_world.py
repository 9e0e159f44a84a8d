"""A World without the real CLIs, in which Rebuttal's processes are forks of fork_server.py."""

import atexit
import fcntl
import functools
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack

from mocks.scripted import Scripted
from support import forks
from support.replies import CODEX_TRIES
from support.world import IS_FAST_RUN, PACKAGE, ROOT, World, tools_folder

_NEEDS_REAL = "This needs a real CLI. Mark the test with @pytest.mark.real_cli."


def _oldest_python():
    return str((tools_folder() / "python3.9").resolve())


@functools.cache
def _fork_server():
    """The address of the one server that all the worlds of this process share."""
    folder = tempfile.mkdtemp()
    address = f"{folder}/forks"
    imports = f"{PACKAGE.parent}:{ROOT / 'tests'}"
    # Python 3.9 copies all its page tables for each git that it starts, and later ones do not.
    python = os.path.realpath(sys.executable) if IS_FAST_RUN else _oldest_python()
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen(128)
        server = subprocess.Popen(
            [python, "-S", "-m", "support.fork_server", str(listener.fileno())],
            env={"HOME": folder, "LANG": "C.UTF-8", "PYTHONPATH": imports},
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
        )
    atexit.register(shutil.rmtree, folder)
    atexit.register(server.communicate)
    return address


class _Process(forks.Fork):
    """As much of a Popen as the tests use."""

    def __init__(self, arguments, env, cwd):
        (stdin, feed), (out, stdout), (err, stderr) = os.pipe(), os.pipe(), os.pipe()
        super().__init__(arguments, env, cwd, [stdin, stdout, stderr])
        for descriptor in (stdin, stdout, stderr):
            os.close(descriptor)
        self.stdin, self.stdout, self.stderr = os.fdopen(feed, "w"), os.fdopen(out), os.fdopen(err)

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


class ScriptedWorld(World):
    def _install_programs(self):
        self.claude = Scripted("claude-scripted")
        self.codex = Scripted("gpt-scripted", CODEX_TRIES)
        self._forks = self.base / "forks"
        self._forks.mkdir()
        self.env.update(
            {forks.ADDRESS_VARIABLE: _fork_server()},
            SCRIPTED_FORKS=str(self._forks),
            SCRIPTED_BWRAP=shutil.which("bwrap"),
            SCRIPTED_CLAUDE_URL=self.claude.url,
            SCRIPTED_CODEX_URL=self.codex.url,
        )
        for name in ("claude", "codex"):  # These only show that the provider is installed.
            self.fake(name, f"echo '{_NEEDS_REAL}' >&2; exit 1")
        # A hook or a shell script that starts Rebuttal gets a fork too.
        python, client = shlex.quote(_oldest_python()), shlex.quote(forks.__file__)
        self.fake(
            "python3",
            "case $1 in */scripts/rebuttal | */scripts/rebuttal/__main__.py)\n"
            f'  shift; exec {python} -IS {client} "$@"\n'
            f'esac\nexec {python} "$@"',
        )

    def close(self):
        super().close()
        unplayable = self.claude.unplayable + self.codex.unplayable
        assert not unplayable, f"The script has {unplayable}. {_NEEDS_REAL}"

    def log_out(self, name):
        del self.env[f"SCRIPTED_{name.upper()}_URL"]

    def _refuse(self, *_, **__):
        raise AssertionError(_NEEDS_REAL)

    configure_codex = subscribe = break_sandbox = _refuse

    def rebuttal(self, *arguments, stdin="", cwd=None, check=False):
        with ExitStack() as stack:
            files = [stack.enter_context(tempfile.TemporaryFile("w+")) for _ in range(3)]
            files[0].write(stdin)
            files[0].seek(0)
            streams = [file.fileno() for file in files]
            status = forks.Fork(arguments, self.env, cwd or self.project, streams).wait(180)
            for file in files:
                file.seek(0)
            done = subprocess.CompletedProcess(arguments, status, files[1].read(), files[2].read())
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    def start(self, *command):
        if command[:2] == ("python3", PACKAGE):
            return _Process(command[2:], self.env, self.project)
        return super().start(*command)

    def processes(self, holding=""):
        alive = [file for file in self._forks.iterdir() if _is_locked(file)]
        lines = {int(file.name): os.fsdecode(file.read_bytes()) for file in alive}
        found = {pid: line for pid, line in lines.items() if holding in line}
        return {**super().processes(holding), **found}


def _is_locked(path):
    with path.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
