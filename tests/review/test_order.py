"""Two first readings run side by side, and it must not matter which of them ends first."""

import pytest

from support.replies import BUG, critique, objection, opening, proposal
from support.table import Table

BLOCKER = objection(evidence=[BUG])
FIRST_READINGS = {
    "opening": opening(objections=[BLOCKER]),
    "proposer": proposal(findings=[BLOCKER]),
}


@pytest.mark.parametrize("order", [("opening", "proposer"), ("proposer", "opening")])
def test_a_finding_that_both_raise_is_accepted_without_a_ruling(order):
    table = Table(host_seat="cli")
    for shape in order:
        due = [ask.turn.shape for ask in table.asks]
        table.model(FIRST_READINGS[shape], due.index(shape))
    table.model(critique("REVISE"))
    assert table.statuses == ["accepted"]
    assert table.log.outcome == "consensus"
