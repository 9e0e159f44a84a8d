"""A review's report: the answer, each finding with its script, and what each reviewer said."""

from __future__ import annotations

from rebuttal.debate.report import closing_notes, with_findings
from rebuttal.debate.setup import TOPIC_OF_A_CHANGE, TOPIC_OF_AN_AUDIT
from rebuttal.model.events import Answered
from rebuttal.model.findings import JUDGE, OPPONENT, PROPOSER
from rebuttal.model.replies import Critique, Opening, Proposal
from rebuttal.render.outline import Block, Chapter, Report, Speech
from rebuttal.review import checks, hunks, summary
from rebuttal.review.result import ReviewResult
from rebuttal.review.state import STAND_IN_PROPOSAL, Review
from rebuttal.session.protocol import Protocol
from rebuttal.session.report import details, participants, plain_report
from rebuttal.session.transcript import Transcript, speaker_of

_FIRST_READING = "First reading"


def write(protocol: Protocol, review: Review, result: ReviewResult) -> Report:
    report = plain_report(protocol, "REVIEW", ending=None)._replace(
        topic=summary.subject(review.start.scope),
        summary=result.summary,
        checks=checks.in_full(result.checks),
        facts=_who_took_part(review) + details(protocol),
        chapters=_intent(review) + _Transcript(protocol).chapters() + _hosts_advice(review),
    )
    report = with_findings(report, review, unanswered="open")
    places = {finding.id: finding.location for finding in review.ledger}
    rows = [
        row._replace(hunk=hunks.around(places[row.id], review.log.sections)) for row in report.rows
    ]
    return report._replace(rows=rows)


def _who_took_part(review: Review) -> list[Block]:
    reviewers = participants(review.log, OPPONENT)
    if review.proposals != [STAND_IN_PROPOSAL]:
        reviewers += participants(review.log, PROPOSER)
    named = {"Reviewers": reviewers, "Judge": participants(review.log, JUDGE)}
    return [Block(label, "; ".join(names)) for label, names in named.items() if names]


def _intent(review: Review) -> list[Chapter]:
    labelled = zip(("Task", "Plan", "Focus", "Pull request"), review.start.intent)
    said = [Block(label, text) for label, text in labelled if text]
    return [Chapter("What the change is for", [Speech("judge", "Asked", said)])] if said else []


def _hosts_advice(review: Review) -> list[Chapter]:
    notes = closing_notes(review.log)
    blocks = [Block("", notes.conclusion), Block("Why the reviewers differ", notes.root_cause)]
    said = [block for block in blocks if block.text]
    return [Chapter("Advice", [Speech("judge", "The host", said)])] if said else []


class _Transcript(Transcript):
    """Names reviewers rather than sides, and says what each made of the change."""

    def shows(self, answer: Answered) -> bool:
        return answer.reply != STAND_IN_PROPOSAL and super().shows(answer)

    def shows_topic(self) -> bool:
        return self.log.start.topic not in (TOPIC_OF_A_CHANGE, TOPIC_OF_AN_AUDIT)

    def title(self, answer: Answered) -> str:
        is_first_proposal = isinstance(answer.reply, Proposal) and answer.turn.round == 1
        if isinstance(answer.reply, Opening) or is_first_proposal or self._is_quick(answer):
            return _FIRST_READING
        return super().title(answer)

    def speaker(self, answer: Answered) -> list[str]:
        return [speaker_of(self.log, answer), self.part(answer)]

    def badge(self, answer: Answered) -> str:
        reply = answer.reply
        if answer.form != "structured" or not isinstance(reply, (Opening, Critique)):
            return ""
        return "ready" if reply.change_is_ready else "not ready"

    def blocks(self, answer: Answered) -> list[Block]:
        blocks = super().blocks(answer)
        if isinstance(answer.reply, Proposal):  # its prose is a reviewer's view like any other
            blocks[0] = blocks[0]._replace(label="")
            if answer.turn.round == 1 and answer.reply.findings == ():
                blocks.append(Block("Findings", "None."))
        return blocks

    def _is_quick(self, answer: Answered) -> bool:
        return self.log.start.terms.quick and answer.turn.seat.role != JUDGE
