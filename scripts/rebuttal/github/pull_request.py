"""One pull request, through the user's `gh`. The login stays with `gh`."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from rebuttal import processes
from rebuttal.errors import Json, RebuttalError, UsageError
from rebuttal.text import decode, dig, json_object, one_line

_TIMEOUT_SECONDS = 100
_PATIENCE_SECONDS = 180  # for all the rate limits of one post
_EXIT_NO_LOGIN = 4
_PULL_REQUEST_URL = re.compile(
    r"https?://(?P<host>[^/]+)/(?P<repository>[^/]+/[^/]+)/pull/(?P<number>\d+)"
)
_PLAIN_OUTPUT = {"GH_FORCE_TTY": "", "CLICOLOR_FORCE": "0", "GH_PROMPT_DISABLED": "1"}
_FIXES = {
    401: "Run `gh auth login`, or set a valid GH_TOKEN.",
    403: "The token needs `pull-requests: write`, which a fork's workflow does not get.",
    404: "Check that this login can see the repository.",
}
_TOO_QUICKLY = "submitted too quickly"
_FIXES_BY_REASON = {
    "pending review": "Submit or discard your pending review on GitHub, then post again.",
    _TOO_QUICKLY: "Wait a few minutes, then post again.",
    "is locked": "Unlock the pull request's conversation, then post again.",
}


class Refused(RebuttalError):
    def __init__(self, status: int, reason: str) -> None:
        self.reason = reason.rstrip(".")
        own_fix = _fix_for_reason(reason)
        fix = own_fix or _FIXES.get(status, "Post again: what is already there is not repeated.")
        super().__init__("github", f"`gh` failed: {self.reason}. {fix}")
        self.status = status
        # GitHub words its refusal of a line in many ways, so only the other causes are known.
        self.may_be_about_a_line = status == 422 and not own_fix


class PullRequest:
    """`selector` is a number, a branch, or empty for the branch that is checked out."""

    def __init__(self, root: Path, selector: str, tell: Callable[[str], None]) -> None:
        self._root, self._tell, self._waited = root, tell, 0.0
        arguments = ["pr", "view", "--json", "url,headRefOid,state", "--"]
        if selector:
            arguments.append(selector)
        text, complaint = self._gh(*arguments)
        if failed := re.search(r"HTTP (\d{3})", complaint):
            raise Refused(int(failed[1]), complaint)
        details = json_object(text)
        self.url: str = dig(details, str, "url")
        self.head: str = dig(details, str, "headRefOid")
        self.is_closed = dig(details, str, "state") in ("CLOSED", "MERGED")
        address = _PULL_REQUEST_URL.fullmatch(self.url)
        if not address:
            raise UsageError(f"`gh` found no pull request ({complaint}). Name one with --pr N.")
        self._host, self._repository = address["host"], address["repository"]
        self.number = int(address["number"])

    def author(self) -> str:
        """Whose name our comments bear. An app's token, such as a workflow's, has no user."""
        try:
            return str(dig(self._api("GET", "user")[0], str, "login"))
        except Refused as refusal:
            if refusal.status != 403:
                raise
        viewer, _ = self._api("POST", "graphql", {"query": "{ viewer { login } }"})
        name: str = dig(viewer, str, "data", "viewer", "login") or "github-actions"
        return name.removesuffix("[bot]") + "[bot]"

    def listed(self, what: str) -> Iterator[Json]:
        for page in count(1):
            route = f"repos/{self._repository}/pulls/{self.number}/{what}?per_page=100&page={page}"
            items, headers = self._api("GET", route)
            if not isinstance(items, list):  # To take it for an empty list would repeat comments.
                raise Refused(0, f"GitHub's answer is no list of {what}")
            yield from items
            if 'rel="next"' not in headers:
                return

    def write(self, method: str, route: str, body: Json) -> None:
        self._api(method, f"repos/{self._repository}/pulls/{route}", body)

    def _api(self, method: str, route: str, body: Json | None = None) -> tuple[Any, str]:
        call = ["api", "--include", "--hostname", self._host, "--method", method, route]
        if body:
            call += ["--input", "-"]
        text, complaint = self._gh(*call, body=body)
        headers, _, payload = text.partition("\n\n")
        status_line = re.match(r"HTTP/\S+ (\d+)", headers)
        status = int(status_line[1]) if status_line else 0
        if not 200 <= status < 300:
            raise Refused(status, complaint)
        with suppress(ValueError):
            return json.loads(payload), headers
        return None, headers

    def _gh(self, *arguments: str, body: Json | None = None) -> tuple[str, str]:
        """What it prints, and its complaint. Only a rate limit is tried again: it wrote nothing."""
        while True:
            try:
                done = processes.run(
                    ["gh", *arguments],
                    self._root,
                    {**os.environ, **_PLAIN_OUTPUT},
                    stdin=json.dumps(body).encode(),
                    seconds=_TIMEOUT_SECONDS,
                )
            except FileNotFoundError as error:
                raise UsageError("Posting needs `gh`, which is not on PATH. Install it.") from error
            except processes.TimedOut as error:
                raise Refused(0, f"no answer in {_TIMEOUT_SECONDS} s") from error
            if done.exit == _EXIT_NO_LOGIN:
                raise UsageError("`gh` is not logged in. Run `gh auth login`, or set GH_TOKEN.")
            text = decode(done.stdout).replace("\r\n", "\n")
            headers, _, payload = text.partition("\n\n")
            complaint = _complaint(decode(done.stderr), payload)
            seconds = _pause(headers, complaint, self._waited) if done.exit else 0
            if not seconds:
                return text, complaint
            self._waited += seconds
            if self._waited > _PATIENCE_SECONDS:
                if _TOO_QUICKLY in complaint:  # The caller reports it, with its own fix.
                    return text, complaint
                raise Refused(429, f"GitHub's rate limit lasts another {seconds:,.0f} s")
            self._tell(f"GitHub's rate limit: waiting {seconds:,.0f} s.")
            time.sleep(seconds)


def _fix_for_reason(reason: str) -> str:
    return next((fix for words, fix in _FIXES_BY_REASON.items() if words in reason.lower()), "")


def _complaint(stderr: str, payload: str) -> str:
    """What `gh` said, and the reasons in GitHub's `errors`, which it may leave out."""
    said = one_line(stderr, 400).removeprefix("gh: ")
    errors = dig(json_object(payload), list, "errors")
    reasons = (dig(error, str) or dig(error, str, "message") for error in errors)
    unsaid = "; ".join(reason for reason in reasons if reason not in said)
    return f"{said}: {one_line(unsaid, 400)}" if unsaid else said


def _pause(headers: str, complaint: str, waited: float) -> float:
    """The seconds that a rate limit asks for, or 0 if there is none."""
    if _TOO_QUICKLY in complaint:  # GitHub names no time, so each wait doubles the total.
        return max(waited, 2)
    numbers = dict(re.findall(r"(?m)^([\w-]+): (\d+)$", headers.lower()))
    if "retry-after" in numbers and re.match(r"\S+ (403|429)", headers):
        return max(int(numbers["retry-after"]), 1)
    if not re.search("(?i)rate limit|HTTP 429", complaint):
        return 0
    if numbers.get("x-ratelimit-remaining") == "0" and "x-ratelimit-reset" in numbers:
        return max(int(numbers["x-ratelimit-reset"]) - time.time(), 1)
    return 60
