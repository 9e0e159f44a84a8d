"""The same GitHub without the real `gh`, which takes a tenth of a second to start.

It knows `gh api --include`, and a `gh pr view` that always finds the pull request. It has no login.
"""

import json
import shlex
from socketserver import StreamRequestHandler, ThreadingTCPServer

from mocks.github import GitHub

# It sends its arguments and its input as a line each, and is told its status and what to print.
_GH = """
exec 3<>"/dev/tcp/127.0.0.1/$0"
{ printf '%s\\0' "$@"; echo; [[ $* != *--input* ]] || cat; echo; } >&3
read -r status complaint <&3
printf %s "$complaint" >&2
cat <&3
exit "$status"
"""


class _Handler(StreamRequestHandler):
    def handle(self):
        *arguments, _ = self.rfile.readline().decode().split("\0")
        body = json.loads(self.rfile.readline().strip() or "{}")
        self.wfile.write(self.server.api.gh(arguments, body).encode())


class ScriptedGitHub(GitHub):
    def _install_gh(self, world):
        server = ThreadingTCPServer(("127.0.0.1", 0), _Handler)
        world.fake("gh", f'exec bash --norc -c {shlex.quote(_GH)} {server.server_address[1]} "$@"')
        return server

    def gh(self, arguments, body):
        if arguments[:2] == ["pr", "view"]:
            return f"0\n{json.dumps(self.pull_request())}"
        method, route = arguments[arguments.index("--method") + 1 :][:2]
        status, answer, headers = self.respond(method, f"/{route}", body)
        ending = "0" if status == 200 else f"1 gh: {answer['message']} (HTTP {status})"
        fields = [f"{name}: {value}" for name, value in headers.items()]
        return "\n".join([ending, f"HTTP/1.1 {status}", *fields, "", json.dumps(answer)])
