"""GitHub as `gh` uses it for one pull request, number 7, on a Unix socket.

Its diff comes from a real repository. It keeps the rules that GitHub documents for reviews.
`faults` are played first: each is a dict of method, route (an ending), status, message, errors
and headers.
"""

import itertools
import re
import threading
from socketserver import ThreadingUnixStreamServer
from urllib.parse import parse_qs, urlsplit

from mocks.server import Handler
from support.world import tools_folder

URL = "https://github.com/acme/shop"
_PULLS = "/repos/acme/shop/pulls/"


class _Handler(Handler):
    disable_nagle_algorithm = False  # a Unix socket has none

    def do_GET(self):
        body, api = self.read_body(), self.api
        api.tokens.add(self.headers["authorization"])
        self.send_json(*api.respond(self.command, self.path, body))

    do_POST = do_PUT = do_PATCH = do_GET


class GitHub:
    """The pull request merges `feature` into `main`, as the repository `origin` has them."""

    def __init__(self, world, origin):
        self.world, self.origin = world, origin
        self.login, self.state = "dev", "OPEN"
        self.reviews, self.comments, self.writes = [], [], []
        self.paths, self.faults, self.tokens = [], [], set()
        self._ids = itertools.count(1)
        self._server = self._install_gh(world)
        self._server.api = self
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def _install_gh(self, world):
        """Returns the server that it talks to."""
        socket = world.base / "gh.sock"
        (world.bin / "gh").symlink_to(tools_folder() / "gh/bin/gh")
        world.write("~/.config/gh/config.yml", f"version: 1\nhttp_unix_socket: {socket}\n")
        world.env.update(GH_NO_UPDATE_NOTIFIER="1", DO_NOT_TRACK="1")
        return ThreadingUnixStreamServer(str(socket), _Handler)

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def add(self, items, login, **fields):
        items.append({"id": next(self._ids), "user": {"login": login}, **fields})
        return items[-1]

    def respond(self, method, path, body):
        """The status, the body and the headers."""
        _, _, route, parameters, _ = urlsplit(path)
        for fault in self.faults:
            if fault["method"] == method and route.endswith(fault["route"]):
                self.faults.remove(fault)
                message = {"message": fault.get("message", "No.")}
                if "errors" in fault:
                    message["errors"] = fault["errors"]
                return fault["status"], message, fault.get("headers", {})
        status, answer = self.answer(method, route.removeprefix(_PULLS), body)
        headers = {}
        if isinstance(answer, list):
            query = {k: int(v[0]) for k, v in parse_qs(parameters).items()}
            size, page = min(query.get("per_page", 30), 100), query.get("page", 1)
            if len(answer) > size * page:
                following = f"https://api.github.com{route}?per_page={size}&page={page + 1}"
                headers["link"] = f'<{following}>; rel="next"'
            answer = answer[size * (page - 1) : size * page]
        return status, answer, headers

    def answer(self, method, route, body):
        if route == "/graphql":
            return 200, {"data": self._query(body)}
        if route == "/user" and self.login.endswith("[bot]"):
            return 403, {"message": "Resource not accessible by integration"}
        if (method, route) == ("GET", "7/files"):
            return 200, self._files()
        if method == "GET":
            lists = {"7/reviews": self.reviews, "7/comments": self.comments}
            known = {"/user": {"login": self.login}, **lists}
            return (200, known[route]) if route in known else (404, {"message": "Not Found"})
        if not all(0 < len(item["body"]) <= 65_536 for item in (body, *body.get("comments", ()))):
            return 422, {"message": "Body is too long (maximum is 65536 characters)"}
        if (method, route) == ("POST", "7/reviews"):
            return self._create(body)
        items = {("PUT", "7/reviews"): self.reviews, ("PATCH", "comments"): self.comments}
        kind, _, number = route.rpartition("/")
        (item,) = (item for item in items[method, kind] if item["id"] == int(number))
        if item["user"]["login"] != self.login:
            return 403, {"message": "Must be the author"}
        item["body"] = body["body"]
        self.writes.append(method)
        return 200, item

    def _create(self, body):
        assert (body["event"], body["commit_id"]) == ("COMMENT", self._git("rev-parse", "feature"))
        if not all(map(self._is_in_diff, body["comments"])):
            return 422, {
                "message": "Unprocessable Entity",
                "errors": ["Line could not be resolved"],
            }
        for comment in body["comments"]:
            self.add(self.comments, self.login, **comment)
        self.writes.append("POST")
        return 200, self.add(self.reviews, self.login, body=body["body"])

    def pull_request(self):
        return {
            **{"number": 7, "url": f"{URL}/pull/7", "state": self.state, "headRefName": "feature"},
            "headRefOid": self._git("rev-parse", "feature"),
            "baseRefOid": self._git("rev-parse", "main"),
        }

    def _query(self, body):
        if "viewer" in body["query"]:
            return {"viewer": {"login": self.login}}
        pull, asked = self.pull_request(), body["variables"]
        if "headRefName" in asked:
            found = [pull] if asked["headRefName"] == "feature" else []
            return {"repository": {"pullRequests": {"nodes": found}}}
        return {"repository": {"pullRequest": pull if asked["pr_number"] == 7 else {}}}

    def _git(self, *arguments):
        return self.world.git("-C", self.origin, *arguments)

    def _files(self):
        names = self._git("diff", "--name-only", "-z", "main...feature").split("\0")[:-1]
        patches = {name: self._git("diff", "main...feature", "--", name) for name in names}
        return [{"filename": n, "patch": p[p.find("\n@@") + 1 :]} for n, p in patches.items()]

    def _is_in_diff(self, comment):
        patch = self._git("diff", "main...feature", "--", comment["path"])
        sign = {"LEFT": "-", "RIGHT": r"\+"}[comment["side"]]
        hunks = re.findall(rf"(?m)^@@ [^@]*?{sign}(\d+)(?:,(\d+))?", patch)
        return any(int(at) <= comment["line"] < int(at) + int(size or 1) for at, size in hunks)
