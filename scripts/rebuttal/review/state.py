"""A review's log, folded into where it stands.

It runs in a debate's steps. Both sides are reviewers here: each reads the change alone, and then
they argue only about findings. The opponents have the last word on each.
"""

from __future__ import annotations

from collections.abc import Iterator

from rebuttal import limits
from rebuttal.debate.state import Debate
from rebuttal.model.checks import CheckResult
from rebuttal.model.events import Answered, ChecksRan, Compared, Event, Material, Recalled
from rebuttal.model.findings import JUDGE, PROPOSER, Check, Finding, Parked
from rebuttal.model.log import Log
from rebuttal.model.replies import Critique, Opening, Proposal, Verdict
from rebuttal.model.turns import Seat

# In a quick review nobody speaks for the change, so this is put to the reviewer instead.
STAND_IN_PROPOSAL = Proposal("The change is ready to merge as it stands.")


class Review(Debate):
    def __init__(self, log: Log) -> None:
        self.last_number = 0  # the highest finding number in the branch's earlier reviews
        self._check_results: dict[str, CheckResult] = {}  # on the latest version, by script
        self.parked: tuple[Parked, ...] = ()
        self.fixed_earlier: tuple[Finding, ...] = ()
        self.closed_earlier: tuple[str, ...] = ()  # the claims of findings that have left
        self.comparison = Compared()  # how the user's files last differed from the reviewed tree
        super().__init__(log)

    def _take(self, event: Event) -> None:
        if isinstance(event, Recalled):
            self.ledger = self.ledger_at_step = event.ledger
            self.last_number = event.last_number
            self._stale = {finding.id for finding in event.ledger}
            self.parked = event.parked
            self.fixed_earlier, self.closed_earlier = event.fixed, event.closed_claims
        elif isinstance(event, ChecksRan):
            self.ledger = event.ledger
            current = (r for r in event.results if r.tree == self._tree_of(self.material))
            self._check_results.update({result.check.script: result for result in current})
        elif isinstance(event, Compared):
            self.comparison = event
        elif isinstance(event, Material):
            self.comparison = Compared()
            if self._tree_of(event) != self._tree_of(self.material):
                self._check_results = {}
        super()._take(event)

    @staticmethod
    def _tree_of(material: Material) -> str:
        return material.snapshot.tree if material.snapshot else ""

    def _concerns(self, seat: Seat) -> bool:
        if self.step == "views" and not self.has_sent_findings:
            return True  # whatever the proposer found is in its prose
        carried_over = [f for f in self.before(seat) if f.is_carried_over and f.stands]
        awaits_ruling = any(f.status == "open" or not self.rounds for f in carried_over)
        return awaits_ruling or super()._concerns(seat)

    def without_comparison(self) -> Review:
        """The review as it judged its own tree, whatever has since become of the user's files."""
        return Review(self.log.plus(Compared()))

    @property
    def is_sealed(self) -> bool:
        return super().is_sealed and not self.has_nothing_to_read

    @property
    def has_nothing_to_read(self) -> bool:
        """Whether every file of the change was left out, so that no turn is worth taking."""
        kinds = {section.kind for section in self.materials[0].sections}
        return kinds.isdisjoint(("diff", "new_file", "file"))

    @property
    def checks(self) -> list[Check]:
        """The review's checks, without duplicates. If a person asked for one, theirs is kept."""
        listed = [*self.start.scripts.checks]
        listed += [finding.regressed for finding in self.ledger if finding.regressed]
        for offered in self._checks_of_each_answer():
            listed += offered[: limits.REVIEWERS_CHECKS]
        by_script: dict[str, Check] = {}
        for check in listed:
            by_script.setdefault(check.script or check.claim, check)
        return list(by_script.values())

    @property
    def checks_past_the_limit(self) -> int:
        return sum(
            len(offered[limits.REVIEWERS_CHECKS :]) for offered in self._checks_of_each_answer()
        )

    def _checks_of_each_answer(self) -> Iterator[list[Check]]:
        if self.is_sealed:  # An answer's checks would give away what its reviewer is looking at.
            return
        for answer in self.answers:
            if isinstance(answer.reply, (Opening, Critique, Proposal)):
                yield [check for check in answer.reply.checks if check.script.strip()]

    def result_of(self, check: Check) -> CheckResult | None:
        """Its result on the version under review."""
        result = self._check_results.get(check.script)
        return result._replace(check=check) if result else None

    @property
    def due_checks(self) -> list[Check]:
        if self.has_nothing_to_read or not self.material.snapshot:
            return []
        return [check for check in self.checks if not self.result_of(check)]

    @property
    def check_results(self) -> list[CheckResult]:
        pending = "the review stopped first" if self.log.halt else "it has yet to run"
        return [self.result_of(c) or CheckResult(c, "not_run", reason=pending) for c in self.checks]

    @property
    def arguable(self) -> list[Finding]:
        """The standing findings that a model raised. A failed check is not open to argument."""
        return [finding for finding in self.standing if not finding.regressed]

    @property
    def remembered(self) -> list[Finding]:
        """What the next review takes over, even if this one never got past its first reading."""
        return [f for f in self.ledger if f.stands or f.status == "dismissed"]

    @property
    def has_sent_findings(self) -> bool:
        return any(proposal.findings is not None for proposal in self.proposals)

    def name_of(self, seat: Seat) -> str:
        """Reviewers go by their names. Only two of one name need telling apart."""
        if seat.role == JUDGE:
            return "the judge"
        name = self._holder(seat)
        if seat.role == PROPOSER and name in map(self._holder, self.opponents):
            return f"{name} (the host)" if self.host_seat == "host" else f"the second {name}"
        return name

    def _holder(self, seat: Seat) -> str:
        routed = self.log.routing(seat) or self.log.routing(seat._replace(part=1))
        spoke = self.latest.get(seat)
        if seat.member:
            return seat.member
        if routed:
            return routed.reviewer
        if spoke and spoke.reviewer_name:
            return spoke.reviewer_name
        if seat.role != PROPOSER and not self.start.seating.self_critique:
            return "the reviewer"
        return self.start.host.name if self.start.host.is_present else "the host"

    def verdict_in(self, answer: Answered) -> Verdict | None:
        """A first reading that says "ready" is an AGREE."""
        if not isinstance(answer.reply, Opening):
            return super().verdict_in(answer)
        if answer.form != "structured":
            return "UNKNOWN"
        return "AGREE" if answer.reply.change_is_ready else "REVISE"

    def can_speak(self, seat: Seat) -> bool:
        """A reviewer that could not restate its answer is not worth another turn."""
        answer = self.latest.get(seat)
        if not answer or not answer.provider:
            return True
        return answer.must_restate or answer.form not in ("prose", "mixed")
