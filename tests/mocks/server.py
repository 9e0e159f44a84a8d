"""What both stand-ins share: a server, a script of steps, and a record of requests.

Each model request plays the first step that matches it and is not used up. A step is a dict,
or a function from the request to a dict. These keys work for both vendors:

    when     text that the newest input must hold     times    how often it plays (-1: always)
    system   text that the instructions must hold     gate     an Event to wait for first
    text     a message                                reply    an object in the schema asked for
    status   an HTTP error                            headers  more response headers
"""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # Codex's WebSocket client retries an HTTP/1.0 answer
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(OSError):  # the CLI was killed, as many tests intend
            super().handle()

    @property
    def api(self):
        return self.server.api

    @property
    def route(self):
        return self.path.split("?")[0]

    def read_body(self):
        raw = self.rfile.read(int(self.headers.get("content-length") or 0))
        while self.headers.get("transfer-encoding") == "chunked":
            size = int(self.rfile.readline(), 16)
            raw += self.rfile.read(size + 2)[:size]
            if not size:
                break
        self.api.paths.append(self.route)
        with suppress(ValueError):
            return json.loads(raw)
        return {}

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in {"connection": "close", **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def send_json(self, status, body, headers=None):
        data = json.dumps(body).encode()
        fixed = {"content-type": "application/json", "content-length": len(data)}
        self.begin(status, {**fixed, **(headers or {})})
        if self.command != "HEAD":
            self.wfile.write(data)

    def send_event(self, kind, **fields):
        self.wfile.write(
            f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()
        )


class Api:
    handler = Handler

    def __init__(self):
        self.requests = []  # those for a model
        self.paths = []  # of every request
        self.closing = threading.Event()
        self._steps = []
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self.handler)
        self._server.socket.listen(128)
        self._server.api = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def script(self, *steps):
        """Add steps to the end of the script."""
        self._steps += [{"play": step} if callable(step) else dict(step) for step in steps]

    def next_step(self, request):
        with self._lock:
            self.requests.append(request)
            step = next((step for step in self._steps if _matches(step, request)), {"text": "ok"})
            step["times"] = step.get("times", 1) - 1
        while "gate" in step and not step["gate"].wait(0.02) and not self.closing.is_set():
            pass
        return {**step, **step["play"](request)} if "play" in step else step


def _matches(step, request):
    return (
        step.get("times", 1) != 0
        and step.get("when", "") in request.news
        and step.get("system", "") in request.system
    )


def strings(value):
    """All the text in a request, or a part of one, as it reads after decoding."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(filter(None, map(strings, value)))
    return value if isinstance(value, str) else ""
