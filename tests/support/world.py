"""A throwaway machine: its own HOME, a PATH built from nothing, the real CLIs and both mocks."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from mocks import anthropic, openai
from rebuttal.store import locks
from support.client import Client

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = ROOT / "scripts/rebuttal"
# `tests/run --fast` sets this, to trade some thoroughness for time.
IS_FAST_RUN = "REBUTTAL_TEST_FAST" in os.environ
API_KEY = "sk-ant-made-up-key-for-the-mock"
_SYSTEM_PROGRAMS = (
    "sh bash env node git cat ls sleep touch grep sed head tail tr cut wc sort dirname basename "
    "mkdir rm cp ln chmod uname id tmux ps mktemp readlink date find tput nl uniq"
)

GOOD_CODE = '''def last_page(total, size):
    """The number of the last page."""
    return (total + size - 1) // size
'''
BUGGY_CODE = GOOD_CODE.replace("(total + size - 1) // size", "total // size")


def tools_folder():
    if "REBUTTAL_TEST_TOOLS" not in os.environ:
        raise RuntimeError("Run this through tests/run, which installs the CLIs.")
    return Path(os.environ["REBUTTAL_TEST_TOOLS"])


def eventually(condition, what="the condition", seconds=60):
    """Wait for something that must happen. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


class World:
    def __init__(self):
        # Codex refuses to set up its sandbox helpers in a HOME under /tmp.
        self._tools = tools_folder()
        worlds = self._tools / "worlds"
        worlds.mkdir(exist_ok=True)
        self.base = Path(tempfile.mkdtemp(dir=worlds)).resolve()
        self.home, self.project, self.bin, self.tmp = (
            self.base / name for name in ("home", "project", "bin", "tmp")
        )
        for folder in (self.home, self.project, self.bin, self.tmp):
            folder.mkdir()
        self.state = self.home / ".local/state/rebuttal"
        for name in _SYSTEM_PROGRAMS.split():
            if found := shutil.which(name):
                (self.bin / name).symlink_to(found)
        (self.bin / "bats").symlink_to(tools_folder() / "node_modules/bats/bin/bats")
        self.env = {
            "HOME": str(self.home),
            "PATH": str(self.bin),
            "TMPDIR": str(self.tmp),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CEILING_DIRECTORIES": str(self.base),
        }
        self.write("~/.gitconfig", "[user]\nname = Test\nemail = test@example.test\n")
        self._install_programs()
        self.apis = {"claude": self.claude, "codex": self.codex}

    def _install_programs(self):
        """Python, both CLIs, and the APIs that they talk to."""
        self.claude, self.codex = anthropic.Anthropic(), openai.OpenAI()
        for name in ("claude", "codex"):
            (self.bin / name).symlink_to((tools_folder() / "node_modules/.bin" / name).resolve())
        (self.bin / "python3").symlink_to((tools_folder() / "python3.9").resolve())
        self.env.update(
            ANTHROPIC_BASE_URL=self.claude.url,
            ANTHROPIC_API_KEY=API_KEY,
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
            HTTPS_PROXY=self.claude.url,  # so that no side request leaves the machine
            NO_PROXY="127.0.0.1",
        )
        self.configure_codex()

    def close(self):
        for pid in self.processes():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.claude.close()
        self.codex.close()
        shutil.rmtree(self.base, ignore_errors=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    # Setting the scene

    def write(self, name, content):
        path = self.home / name[2:] if name.startswith("~/") else self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = json.dumps(content) if isinstance(content, (dict, list)) else content
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def git(self, *arguments):
        return self.run("git", *arguments, check=True).stdout.strip()

    def commit(self, message="change"):
        self.git("add", "-A")
        self.git("commit", "-qm", message)
        return self.git("rev-parse", "HEAD")

    def plant_bug(self):
        """A repository whose uncommitted change loses the last page."""
        self.git("init", "-qb", "main")
        self.write("pages.py", GOOD_CODE)
        self.commit()
        self.write("pages.py", BUGGY_CODE)

    def settings(self, **values):
        self.write("~/.config/rebuttal/config.json", values)

    def configure_codex(self, **options):
        self.write("~/.codex/config.toml", self.codex.config(**options))

    def uninstall(self, name):
        (self.bin / name).unlink()

    def log_out(self, name):
        if name == "claude":
            del self.env["ANTHROPIC_API_KEY"]
        else:
            self.configure_codex(chatgpt=True)

    def subscribe(self, name):
        """Log in with a made-up subscription, whose use is the mock's `used`."""
        self.log_out(name)
        if name == "codex":
            self.write("~/.codex/auth.json", openai.made_up_login())
            return
        self.write("~/.claude/.credentials.json", anthropic.made_up_login())
        self.claude.certificate = (self.base / "cert.pem", self.base / "key.pem")
        request = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=mock -addext"
        names = "subjectAltName=DNS:api.anthropic.com -keyout key.pem -out cert.pem"
        subprocess.run(f"{request} {names}".split(), cwd=self.base, capture_output=True, check=True)
        self.env["NODE_EXTRA_CA_CERTS"] = str(self.base / "cert.pem")
        del self.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"]

    def fake(self, name, script):
        """Put a shell script on PATH, for what no real program can be made to do."""
        (self.bin / name).unlink(missing_ok=True)
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def break_sandbox(self, complaint):
        # Codex passes over a bwrap that does not know its flags.
        (bundled,) = self._tools.glob("node_modules/@openai/codex-*/vendor/*/*/bwrap")
        flags = f'[ "$1" != --help ] || exec {bundled} --help'
        self.fake("bwrap", f"{flags}\nprintf '{complaint}' >&2; exit 1")

    # Acting

    def run(self, *command, stdin="", cwd=None, check=False):
        options = {"env": self.env, "cwd": cwd or self.project, "text": True, "timeout": 180}
        done = subprocess.run(command, input=stdin, capture_output=True, check=False, **options)
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    def start(self, *command):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(command, env=self.env, cwd=self.project, text=True, **pipes)

    def rebuttal(self, *arguments, **options):
        return self.run("python3", PACKAGE, *arguments, **options)

    def json(self, *arguments, **options):
        """The result of a command with --json, and its exit status under "exit"."""
        done = self.rebuttal(*arguments, "--json", **options)
        assert done.stdout, done.stderr
        return {**json.loads(done.stdout), "exit": done.returncode}

    def quick(self, *arguments, topic="Is it right?"):
        """One critique of a fixed proposal, in a terminal."""
        return self.json("debate", topic, "--quick", "--proposal", "-", *arguments, stdin="It is.")

    def connect(self, client_name="claude-code"):
        return Client(self.start("python3", PACKAGE, "serve"), client_name, self.project)

    # Looking

    def events(self, session_id):
        return json.loads(self.rebuttal("show", session_id, "--format", "json").stdout)["events"]

    def stored(self):
        """Every byte in the state folder, as text."""
        files = (path for path in self.state.rglob("*") if path.is_file())
        return "".join(path.read_text(errors="replace") for path in files)

    def processes(self, holding=""):
        """The live processes of this world, by pid, whose command line holds this text."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if f"HOME={self.home}\0".encode() in (folder / "environ").read_bytes():
                    line = (folder / "cmdline").read_bytes().replace(b"\0", b" ").decode()
                    found.update({int(folder.name): line} if holding in line else {})
        return found

    def kill_worker(self, once=lambda: None):
        """Kill the only worker, which first stands still until `once` returns."""
        (pid,) = self.processes(" _work ")
        (lock,) = filter(locks.is_held, self.state.glob("running/*"))
        os.kill(pid, signal.SIGSTOP)
        once()
        os.kill(pid, signal.SIGKILL)
        eventually(lambda: pid not in self.processes(), "the worker to die")
        # A killed process looks gone in /proc before its last thread has closed its files. Until
        # then the lock is held, so Rebuttal takes the session for running and does not resume it.
        eventually(lambda: not locks.is_held(lock), "the dead worker's lock to be released")

    def await_quiet(self):
        """Wait until nothing runs but servers."""
        eventually(
            lambda: all(line.endswith(" serve ") for line in self.processes().values()),
            "every process to end",
            seconds=20,
        )
