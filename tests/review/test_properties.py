"""What holds for every review, whatever the sides say and in whatever order."""

import json

from hypothesis import given
from hypothesis import strategies as st

from rebuttal.model.log import Log
from rebuttal.render import markdown, page, terminal
from rebuttal.review.protocol import ReviewProtocol
from rebuttal.session.moves import Wait
from rebuttal.store import mapping
from support.replies import BUG, answer, critique, objection, opening, proposal, ruling
from support.table import Table

IDS = st.sampled_from(["O1", "O2", "O3", "O4"])
OBJECTIONS = st.lists(
    st.builds(
        objection,
        st.sampled_from(["A.", "B.", "C.", "D."]),
        st.sampled_from(["blocker", "major", "minor"]),
        st.sampled_from([[], [BUG], [{**BUG, "path": "other.py"}]]),
        same_as=st.none() | IDS,
        reproduction=st.sampled_from([None, None, "exit 20", "exit 0"]),
    ),
    max_size=2,
)
ANSWERS = st.lists(
    st.builds(
        answer, IDS, st.sampled_from(["accept", "rebut", "withdraw"]), same_as=st.none() | IDS
    ),
    max_size=3,
)
STANCES = st.sampled_from(["resolved", "accepted", "withdrawn", "maintained", "disputed"])
RULINGS = st.lists(st.builds(ruling, IDS, STANCES, same_as=st.none() | IDS), max_size=3)
# Each step has a reply for whichever seat turns out to be due.
STEPS = st.fixed_dictionaries(
    {
        "objections": OBJECTIONS,
        "answers": ANSWERS,
        "rulings": RULINGS,
        "verdict": st.sampled_from(["AGREE", "AGREE", "REVISE"]),
        "is_prose": st.sampled_from([False] * 9 + [True]),
        "changed": st.sampled_from([[], [], ["pages.py"]]),
        "seat": st.integers(0, 5),
    }
)
OPTIONS = st.fixed_dictionaries(
    {
        "parts": st.sampled_from([(("pages.py",),), (("pages.py",), ("other.py",))]),
        "vs": st.sampled_from([None, "a,b"]),
        "host_seat": st.sampled_from(["host", "cli"]),
        "blind": st.booleans(),
        "rounds": st.integers(1, 3),
    }
)
REVIEWS = given(OPTIONS, st.lists(STEPS, min_size=6, max_size=14))


def take(table, step):
    """Play one step. Returns the objections, and the ids, that its speaker put forward."""
    if isinstance(table.move, Wait):
        table.host("P.", *step["answers"], findings=step["objections"], changed=step["changed"])
        return step["objections"], [a["id"] for a in step["answers"]]
    index = step["seat"] % len(table.asks)
    if step["is_prose"]:
        table.model({"text": "VERDICT: AGREE"}, index)
        return [], []
    reply, cited = {
        "opening": (opening(objections=step["objections"], ready=step["verdict"] == "AGREE"), []),
        "proposer": (
            proposal("P.", *step["answers"], findings=step["objections"]),
            step["answers"],
        ),
        "opponent": (
            critique(step["verdict"], *step["objections"], rulings=step["rulings"]),
            step["rulings"],
        ),
    }[table.asks[index].turn.shape]
    table.model(reply, index)
    return step["objections"], [said["id"] for said in cited]


@REVIEWS
def test_nothing_serious_is_lost_or_closed_by_silence(options, steps):
    table, claims = Table(**options), set()
    for step in steps:
        if table.log.halt:
            break
        before = [f for f in table.debate.ledger if f.stands and f.is_serious]
        raised, cited = take(table, step)
        claims |= {o["claim"] for o in raised if o["severity"] != "minor"}
        after = table.debate.ledger
        serious = [finding for finding in after if finding.is_serious]
        assert claims <= {claim for f in serious for claim in (f.claim, *f.other_claims)}
        for was in before:
            (now,) = (f for f in after if was.id in (f.id, *f.joined))
            assert now.is_serious
            assert set(was.raised_by) <= set(now.raised_by)
            assert now.stands or {now.id, *now.joined} & set(cited)
        for finding in after:
            if finding.status == "withdrawn":
                assert all(finding.stance_of(name) == "withdrawn" for name in finding.raised_by)
            if finding.status == "resolved" and finding.proof:
                assert not finding.proof.shows_defect
        if table.readiness == "ready":
            assert not any(finding.stands for finding in serious)
            assert all(table.debate.latest[s].form == "structured" for s in table.debate.opponents)


def reloaded(log):
    """As another process would read it from the store."""
    rows = [(mapping.name_of(type(e)), json.dumps(mapping.as_json(e))) for e in log.events]
    return Log(log.id, [mapping.event_from(name, json.loads(data)) for name, data in rows])


@given(OPTIONS, st.lists(STEPS, min_size=6, max_size=14), st.integers(0, 13))
def test_cutting_the_log_anywhere_and_going_on_gives_the_same_end(options, steps, cut):
    whole, interrupted = Table(**options), Table(**options)
    for number, step in enumerate(steps):
        if whole.log.halt:
            break
        take(whole, step)
        if number == cut:
            interrupted.log = reloaded(interrupted.log)
        take(interrupted, step)
    assert interrupted.log.events == whole.log.events
    assert interrupted.readiness == whole.readiness
    for length in range(2, len(whole.log.events)):
        start = Log("id", whole.log.events[:length])
        assert ReviewProtocol(reloaded(start)).next_move == ReviewProtocol(start).next_move


@REVIEWS
def test_every_report_leads_with_the_answer(options, steps):
    table = Table(**options)
    for step in steps:
        if not table.log.halt:
            take(table, step)
    report, word = table.protocol.report(), table.readiness.replace("_", " ").capitalize()
    assert terminal.render(report).startswith(word)
    assert markdown.render(report).startswith(f"# {word}")
    assert page.render(report).split("<h2>")[1].startswith(word)
