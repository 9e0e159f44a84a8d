"""What a seat says, in the shape that its turn asks for. schemas/SHAPE.json describes each."""

from typing import Literal, NamedTuple, Optional, Union

from rebuttal.model.findings import Check, Evidence, Objection, Response, Ruling

Shape = Literal["opening", "opponent", "proposer", "advocate", "critic", "judge", "text"]
# "mixed" is the schema with content beside it, which is then kept with the reply's prose.
Form = Literal["structured", "mixed", "prose", "empty"]
Verdict = Literal["AGREE", "REVISE", "DISAGREE", "UNKNOWN"]
Decision = Literal["resolved", "unresolved"]


class Opening(NamedTuple):
    view: str
    evidence: tuple[Evidence, ...] = ()
    objections: tuple[Objection, ...] = ()
    change_is_ready: Optional[bool] = None
    checks: tuple[Check, ...] = ()


class Critique(NamedTuple):
    verdict: Verdict
    summary: str = ""
    agreed: tuple[str, ...] = ()
    objections: tuple[Objection, ...] = ()
    rulings: tuple[Ruling, ...] = ()
    change_is_ready: Optional[bool] = None
    checks: tuple[Check, ...] = ()


class Proposal(NamedTuple):
    proposal: str = ""  # empty if it is unchanged
    answers: tuple[Response, ...] = ()
    findings: Optional[tuple[Objection, ...]] = None  # None says nothing; () says "I found none"
    checks: tuple[Check, ...] = ()


class Advocacy(NamedTuple):
    argument: str
    claims: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()


class Criticism(NamedTuple):
    argument: str
    objections: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()


class Judgement(NamedTuple):
    reasoning: str
    verdict: Decision = "unresolved"
    conclusion: str = ""
    prevailing_side: Optional[Literal["advocate", "critic"]] = None
    focus: str = ""
    rulings: tuple[Ruling, ...] = ()


class Text(NamedTuple):
    text: str


Reply = Union[Opening, Critique, Proposal, Advocacy, Criticism, Judgement, Text]
SHAPES: dict[Shape, type[Reply]] = {
    "opening": Opening,
    "opponent": Critique,
    "proposer": Proposal,
    "advocate": Advocacy,
    "critic": Criticism,
    "judge": Judgement,
    "text": Text,
}


class LogEntry(NamedTuple):
    """What the other seats of a judged debate see of one answer."""

    role: str
    claims: Optional[tuple[str, ...]] = None
    objections: Optional[tuple[str, ...]] = None
    evidence: Optional[tuple[Evidence, ...]] = None
    verdict: Optional[Decision] = None
    conclusion: Optional[str] = None
    prevailing_side: Optional[str] = None
    focus: Optional[str] = None
    cut: bool = False
