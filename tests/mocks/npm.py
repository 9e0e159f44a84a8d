"""A registry from which the real npm installs either CLI: a launcher for the tests' real one."""

import io
import json
import tarfile
from urllib.parse import unquote

from mocks.server import Api, Handler
from support.world import tools_folder


class _Handler(Handler):
    def do_GET(self):
        self.read_body()
        name = unquote(self.route).removeprefix("/").removesuffix("/-/package.tgz")
        real = tools_folder() / "node_modules" / name
        installed = json.loads((real / "package.json").read_text())
        ((program, path),) = installed["bin"].items()
        package = {"name": name, "version": installed["version"], "bin": {program: "launch"}}
        if not self.route.endswith(".tgz"):
            release = {**package, "dist": {"tarball": f"{self.api.url}/{name}/-/package.tgz"}}
            versions = {package["version"]: release}
            return self.send_json(200, {"name": name, "versions": versions})
        files = {
            "package.json": json.dumps(package),
            "launch": f'#!/bin/sh\nexec {real / path} "$@"',
        }
        self.begin(200, {})
        with tarfile.open(fileobj=self.wfile, mode="w|gz") as archive:
            for file, text in files.items():
                entry = tarfile.TarInfo(f"package/{file}")
                entry.size = len(text.encode())
                archive.addfile(entry, io.BytesIO(text.encode()))
        return None


class Registry(Api):
    handler = _Handler
