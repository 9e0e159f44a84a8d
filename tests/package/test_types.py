"""The types catch mistakes: each line marked so fails `mypy --strict`, and no other does."""

import re

from mypy import api

from support.world import ROOT

SAMPLE = """
from rebuttal.model import events
from rebuttal.model.findings import Finding
from rebuttal.model.log import Log
from rebuttal.model.settings import Settings
from rebuttal.model.turns import Turn

def use(finding: Finding, turn: Turn, log: Log, settings: Settings) -> None:
    print(finding.status == "accepted", turn.seat, log.all(events.Answered), settings.rounds)
    print(turn.sete)  # wrong
    print(finding.status == "acepted")  # wrong
    print(finding._replace(status="acepted"))  # wrong
    print(log.all(events.Anwsered))  # wrong
    print(log.all("answered"))  # wrong
    print(log.all(events.Answered)[0].legder)  # wrong
    print(log.outcome == "concensus")  # wrong
    print(settings.round)  # wrong
"""


def test_a_misspelt_field_status_or_event_is_a_type_error(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MYPYPATH", str(ROOT / "scripts"))
    printed, _, _ = api.run(["--strict", "--cache-dir", "cache", "-c", SAMPLE])
    wrong = {n for n, line in enumerate(SAMPLE.split("\n"), 1) if line.endswith("# wrong")}
    assert set(map(int, re.findall(r"(?m)^<string>:(\d+): error", printed))) == wrong
