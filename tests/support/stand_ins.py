"""What the fork server puts in place of the CLIs and their sandboxes."""

import json
import os
import time
from urllib.parse import urlsplit

from rebuttal.providers.allowance.readings import UNMETERED, Reading
from rebuttal.providers.base import Answer, Failure, Invocation, Provider
from rebuttal.sandbox import Unavailable, sandboxes

# A turn sends one line to mocks/scripted.py, and prints the line that comes back.
_TURN = 'exec 3<>"/dev/tcp/127.0.0.1/$0" && cat >&3 && exec cat <&3'


class Scripted(Provider):
    """Has a real provider's name, vendor and files, and takes its turns from the test's script."""

    def __init__(self, real):
        self._real = real
        for name in Provider.__annotations__:
            setattr(self, name, getattr(real, name))
        self.key_variable = f"SCRIPTED_{self.name.upper()}_URL"  # without it, it is logged out

    def invocation(self, request):
        asked = {
            "system": request.persona,
            "prompt": request.prompt,
            "schema": request.schema,
            "model": request.model,
            "effort": request.reasoning,
            "thread": request.conversation,
        }
        port = urlsplit(self.destination(request.reviewer)).port
        return Invocation(["bash", "--norc", "-c", _TURN, str(port)], json.dumps(asked) + "\n", {})

    def read(self, stdout, stderr):
        if not stdout.endswith("\n"):
            return Answer()
        told = json.loads(stdout)
        failure = told.pop("failure", None)
        return Answer(**told, failure=failure and Failure(*failure), tokens=(100, 0, 20))

    def destination(self, reviewer):
        assert not reviewer.provider, "Only the real Codex reads config.toml. Give a base_url."
        return reviewer.base_url or os.environ.get(self.key_variable, "nowhere")

    def refuse_if_misdirected(self, project):
        self._real.refuse_if_misdirected(project)

    def key_variable_of(self, reviewer, folder):
        return reviewer.key_variable or ""

    def allowance(self, folder, seconds):
        if self.key_variable not in os.environ:
            return self.logged_out(time.time())
        return Reading(UNMETERED, time.time(), paid_by="the script")

    def login_files(self):
        return self._real.login_files()

    def configuration(self):
        return self._real.configuration()

    def private_paths(self):
        return self._real.private_paths()


def installed_sandboxes(codex, path):
    """As on a real machine, the sandbox comes with Codex."""
    if codex:
        yield _BUBBLEWRAP


def trusting(first_sound):
    """The canary is there to try other people's sandboxes, so the tests' own need not pass it."""

    def first_installed(codex, site, cancelled):
        return _BUBBLEWRAP if codex else first_sound(codex, site, cancelled)

    return first_installed


def probe(*, codex, **_):
    """What a sandbox holds depends on the sandbox, so only the tests of real ones ask."""
    if not codex:
        raise Unavailable("No sandbox is installed.")
    return "Scripts run in bubblewrap."


def _bubblewrap(site, folder):
    arguments = [os.environ["SCRIPTED_BWRAP"], "--unshare-all", "--die-with-parent"]
    arguments += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    for path in map(os.path.realpath, [site.own, *site.hidden]):
        if os.path.isdir(path):
            arguments += ["--tmpfs", path]
        elif os.path.exists(path):
            arguments += ["--ro-bind", os.devnull, path]
    arguments += ["--ro-bind", str(site.mirrors), str(site.mirrors)]
    arguments += ["--bind", str(folder), str(folder), "--"]
    return sandboxes.Command(arguments, site.own, site.variables)


_BUBBLEWRAP = sandboxes.Sandbox("bubblewrap", _bubblewrap)
