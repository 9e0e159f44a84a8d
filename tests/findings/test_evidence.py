"""Quotations, against a folder."""

import os

import pytest

from rebuttal.change.workspace import Workspace
from rebuttal.findings.evidence import Checker
from rebuttal.model.events import Started
from rebuttal.model.findings import Evidence
from rebuttal.model.material import Section
from rebuttal.model.start import Host, Place
from rebuttal.privacy.denials import Denials

SOURCE = "def f(a,\n      b):\n    return a + b\n\n\ndef g():\n    return a + b\n"
SECTIONS = [
    Section("diff", "m.py", "@@ -3,2 +3,2 @@\n-    check(a)\n+    pass\n     return a + b\n"),
    Section("attachment", "run.log", "ok\n1 failed"),
]


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    project = tmp_path / "project"
    (project / "hidden").mkdir(parents=True)
    for name in ("m.py", ".env", "hidden/m.py", "../outer.py"):
        (project / name).write_text(SOURCE)
    (project / "escape.py").symlink_to(tmp_path / "outer.py")
    (project / "alias.py").symlink_to(".env")
    (project / "loop").symlink_to("loop")
    os.mkfifo(project / "pipe")
    start = Started("debate", "", Host("claude"), Place(root=str(project), cwd=str(project)))
    checker = Checker(Workspace(start, None, Denials(project, ["hidden"]), None), SECTIONS)

    def run(path, line, quote):
        result = checker.check(Evidence(path.format(project), line, quote))
        return result.check, result.line

    return run


@pytest.mark.parametrize(
    ("path", "line", "quote", "expected"),
    [
        ("m.py", 3, "return a+b", ("verified", 3)),
        ("m.py", 7, "return a + b", ("verified", 7)),
        ("m.py", 1, "def f(a, b):\r\n\treturn", ("verified", 1)),
        ("m.py", 2, "def f(a, b):", ("verified", 2)),
        ("m.py", 6, "return a + b", ("relocated", 7)),
        ("m.py", 9999, "def g", ("relocated", 6)),
        ("m.py", -1, "def g", ("relocated", 6)),
        ("m.py", None, "def g", ("verified", 6)),
        ("m.py:6", None, "`def g`", ("verified", 6)),
        ("b/m.py", 6, "+def g():\n+    return a + b", ("verified", 6)),
        ("{}/m.py", 6, "6\tdef g():", ("verified", 6)),
        ("m.py", 3, "-    check(a)", ("verified", 3)),
        ("m.py", 3, "-    check(a)\n+    pass", ("verified", 3)),
        ("attachment:run.log", 1, "1 failed", ("relocated", 2)),
        ("m.py", 3, "return a - b", ("not_found", 3)),
        ("m.py", 3, "RETURN A + B", ("not_found", 3)),
        ("m.py", 3, " \n", ("not_found", 3)),
        *(("m.py", 3, short, ("not_found", 3)) for short in ("-", "e", "a + b", "`ret`")),
        *(
            (path, 1, "def f", ("not_found", 1))
            for path in ("no.py", "", "pipe", "loop", "x" * 5000, "attachment:no")
        ),
        *(
            (path, 1, "def f", ("outside", 1))
            for path in (
                "https://example.test/m.py",
                "../outer.py",
                "{}/../outer.py",
                "escape.py",
                "~/outer.py",
                ".env",
                "alias.py",
                "hidden/m.py",
                ".git/config",
                "m\0.py",
            )
        ),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_check(check, path, line, quote, expected):
    assert check(path, line, quote) == expected
