"""Findings, from the words that raise one to its entry in the ledger."""

from typing import Literal, NamedTuple, Optional

Severity = Literal["blocker", "major", "minor"]
Status = Literal["open", "accepted", "resolved", "withdrawn", "dismissed"]
Stance = Literal["resolved", "accepted", "withdrawn", "maintained", "disputed"]
QuotationCheck = Literal["unchecked", "verified", "relocated", "not_found", "outside"]
ProofStatus = Literal["reproduced", "pre_existing", "not_reproduced", "fixed", "broken", "not_run"]

WORST_FIRST: tuple[Severity, ...] = ("blocker", "major", "minor")
PROPOSER, OPPONENT, JUDGE = "proposer", "opponent", "judge"
CHECKS = "checks"  # stands in `raised_by` when a finding comes from a check that regressed
# A finding's script exits with this to show its defect. No shell or interpreter does by accident.
DEFECT_SHOWN = 20


class Evidence(NamedTuple):
    """A quotation that backs a claim, and whether it was found where it is said to be."""

    path: str
    line: Optional[int] = None
    quote: str = ""
    check: QuotationCheck = "unchecked"
    removed: bool = False  # found only among the lines that the change removes

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path

    @property
    def is_found(self) -> bool:
        return self.check == "verified" or self.check == "relocated"

    @property
    def identity(self) -> tuple[str, str]:
        return self.path, "".join(self.quote.split())


class Objection(NamedTuple):
    """A fault as one side reports it. It becomes a `Finding` when it enters the ledger."""

    severity: Severity
    claim: str
    failure: str = ""
    fix: str = ""
    evidence: tuple[Evidence, ...] = ()
    reproduction: Optional[str] = None
    same_as: Optional[str] = None


class Response(NamedTuple):
    """The proposer's answer to a finding."""

    id: str = ""
    action: Literal["accept", "rebut", "withdraw"] = "rebut"
    reason: str = ""
    evidence: tuple[Evidence, ...] = ()
    reproduction: Optional[str] = None
    same_as: Optional[str] = None


class Ruling(NamedTuple):
    """A reviewer's or a judge's decision on a finding."""

    id: str
    ruling: Stance
    reason: str = ""
    evidence: tuple[Evidence, ...] = ()
    reproduction: Optional[str] = None
    same_as: Optional[str] = None


class Run(NamedTuple):
    exit: Optional[int]  # None if it was stopped
    output: str


class PastRun(NamedTuple):
    tree: str  # empty if the session has no diff, or format 2 stored the run
    exit: Optional[int]
    output: str


class Proof(NamedTuple):
    """The result of a finding's script, with the runs that it rests on."""

    status: ProofStatus
    change: Optional[Run] = None
    base: Optional[Run] = None
    reason: str = ""  # why it was not run, or why its run says less than it seems to
    has_failed: bool = False  # this script has shown its defect, now or earlier
    tree: str = ""  # the version that `change` was run on
    other_runs: tuple[PastRun, ...] = ()  # on this and earlier versions of the change, oldest first

    @property
    def shows_defect(self) -> bool:
        return self.status == "reproduced" or self.status == "pre_existing"

    @property
    def introduced(self) -> Optional[bool]:
        """Whether the base is free of the defect. None if the script could not tell there."""
        if not self.base or self.base.exit not in (0, DEFECT_SHOWN):
            return None
        return self.base.exit == 0

    @property
    def runs(self) -> tuple[PastRun, ...]:
        latest = [PastRun(self.tree, *self.change)] if self.change else []
        return (*self.other_runs, *latest)


class Check(NamedTuple):
    """A claim, and a script that exits 0 if it holds."""

    claim: str
    script: str
    source: Literal["project", "user", "plan", "reviewer"] = "reviewer"


class Finding(NamedTuple):
    """An entry in the ledger: a fault, and all that has been said and shown about it."""

    id: str
    severity: Severity
    claim: str
    failure: str = ""
    fix: str = ""
    evidence: tuple[Evidence, ...] = ()
    status: Status = "open"
    reason: str = ""  # of the latest ruling, or of the dismissal
    round: int = 1  # 0 if it comes from the branch's last review
    answer: Optional[Response] = None
    raised_by: tuple[str, ...] = (OPPONENT,)
    reproduction: Optional[str] = None
    proof: Optional[Proof] = None
    scripted_by: str = ""
    joined: tuple[str, ...] = ()  # the ids of the duplicates that were merged into it
    other_claims: tuple[str, ...] = ()  # the duplicates' claims
    other_scripts: tuple[str, ...] = ()  # the duplicates' scripts
    stances: tuple[tuple[str, Stance], ...] = ()  # each speaker's latest ruling
    part: int = 1
    version: str = ""  # of the reviewed files when it was raised
    dismissed_code: tuple[str, ...] = ()  # hashes of the quoted lines, as the user saw them
    lapsed_dismissal: str = ""  # the user's reason, if they had dismissed it and it is back
    was_edited: bool = False  # whether its file has changed between reviews since it was raised
    may_be_promised: bool = False  # the review had a task, so a base that fails excuses nothing
    regressed: Optional[Check] = None  # the check that raised it; no model can close it

    @property
    def is_serious(self) -> bool:
        return self.severity != "minor"

    @property
    def is_carried_over(self) -> bool:
        """Whether it was raised in an earlier session."""
        return self.round == 0

    @property
    def stands(self) -> bool:
        return self.status == "open" or self.status == "accepted"

    @property
    def is_conceded(self) -> bool:
        """Whether the proposer holds it to be true."""
        action = self.answer.action if self.answer else None
        if PROPOSER not in self.raised_by:
            return action == "accept"
        if self.stance_of(PROPOSER) == "withdrawn":
            return False
        # If a reviewer doubts the proposer's finding, a rebuttal defends it. If a reviewer shares
        # it, a rebuttal rejects what the reviewer made of it.
        is_rejected = action == "rebut" and self.is_shared and not self._is_doubted
        return not is_rejected

    @property
    def is_fixed(self) -> bool:
        """Whether its script has stopped showing the defect. It stands until a review agrees."""
        return bool(self.proof and self.proof.status == "fixed")

    @property
    def is_shared(self) -> bool:
        """Whether both the proposer and a reviewer raised it."""
        return PROPOSER in self.raised_by and len(self.raised_by) > 1

    @property
    def _is_doubted(self) -> bool:
        return any(stance == "disputed" or stance == "withdrawn" for _, stance in self.stances)

    @property
    def is_disputed(self) -> bool:
        """Whether one side has said that the other is wrong."""
        return self._is_doubted if self.is_conceded else self.answer is not None

    @property
    def location(self) -> Optional[Evidence]:
        """The quotation that best says where it is."""
        ranked = sorted(self.evidence, key=lambda item: (not item.is_found, item.removed))
        return ranked[0] if ranked else None

    def stance_of(self, speaker: str) -> Optional[Stance]:
        return dict(self.stances).get(speaker)


class Parked(NamedTuple):
    """A finding whose work has left the branch. It comes back when that work does."""

    finding: Finding
    place: str  # where the work went
    lines: tuple[str, ...]  # hashes of some of the work's lines


Ledger = tuple[Finding, ...]
