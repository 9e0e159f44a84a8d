"""The rules of a debate between an advocate and a critic, which a judge decides.

The three see nothing of each other's answers but a short entry for each, in a shared log.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from rebuttal.model.events import Answered
from rebuttal.model.log import Log
from rebuttal.model.replies import Advocacy, Criticism, Judgement, LogEntry, Shape
from rebuttal.model.turns import Seat, Turn
from rebuttal.session.moves import Ask, AskAll, Finish, Grade, Move, data, material, question
from rebuttal.text import clip

ORDER: tuple[Shape, ...] = ("advocate", "critic", "judge")  # each role replies in its own shape
SIDE_WORDS, JUDGE_WORDS = 200, 100  # a log entry has fewer words than this
CUT_MARK = "…[cut]"
_CHARS_A_WORD = 15  # so that the limit also holds for text without spaces
_QUOTES, _QUOTE_CHARS = 8, 400


def entries(log: Log) -> list[LogEntry]:
    return [answer.entry for answer in log.all(Answered) if answer.entry]


def rounds(log: Log) -> int:
    """The number of finished rounds."""
    return len(entries(log)) // len(ORDER)


def next_move(log: Log) -> Move:
    written = entries(log)
    rounds_done, position = divmod(len(written), len(ORDER))
    if written and written[-1].verdict == "resolved":
        return Finish("resolved")
    if rounds_done >= log.start.terms.rounds:
        return Finish("unresolved")
    role = ORDER[position]
    turn = Turn(Seat(role), role, rounds_done + 1)
    briefing = question(log) + data("position", log.start.terms.position) + material(log.sections)
    if role == "judge":
        task = "judge_last_round" if turn.round == log.start.terms.rounds else "judge_round"
        news = briefing + data("debate_log", written)
        return AskAll([Ask(turn, role, (task,), news, [], is_fresh=True)])
    # A side is sent its own last entry too, to see which quotations were found and what was cut.
    seen = max(len(written) - len(ORDER), 0)
    task = role if written else "advocate_opening"
    recap = briefing + data("debate_log", written[:seen])
    return AskAll([Ask(turn, role, (task,), data("debate_log", written[seen:]), recap)])


def score(answer: Answered) -> Answered | None:
    reply = answer.reply
    if isinstance(reply, Judgement):
        return replace(answer, entry=_decision(reply))
    if not isinstance(reply, (Advocacy, Criticism)):
        return None
    if not any(reply):  # Every field of it is empty.
        return None
    return replace(answer, entry=_case(reply, is_structured=answer.form == "structured"))


def _decision(reply: Judgement) -> LogEntry:
    is_resolved = reply.verdict == "resolved"
    kept, is_cut = within([reply.conclusion if is_resolved else reply.focus], JUDGE_WORDS)
    entry = LogEntry("judge", verdict=reply.verdict, cut=is_cut)
    if is_resolved:
        return entry._replace(conclusion="".join(kept), prevailing_side=reply.prevailing_side)
    return entry._replace(focus="".join(kept))


def _case(reply: Advocacy | Criticism, *, is_structured: bool) -> LogEntry:
    evidence = tuple(
        item._replace(path=clip(item.path, 200), quote=clip(item.quote, _QUOTE_CHARS))
        for item in reply.evidence[:_QUOTES]
    )
    # If a side lists no points, its prose stands in for them. But a critic who replies in the
    # schema and lists none has found nothing.
    if isinstance(reply, Advocacy):
        kept, is_cut = within(reply.claims or [reply.argument], SIDE_WORDS)
        entry = LogEntry("advocate", claims=tuple(kept))
    else:
        points = reply.objections
        if not points and not is_structured:
            points = (reply.argument,)
        kept, is_cut = within(points, SIDE_WORDS)
        entry = LogEntry("critic", objections=tuple(kept))
    return entry._replace(evidence=evidence, cut=is_cut or evidence != reply.evidence)


def grade(log: Log) -> Grade:
    decisions = [answer for answer in log.all(Answered) if answer.turn.shape == "judge"]
    if decisions and decisions[-1].form in ("prose", "empty"):
        return "no_answer"
    return "pass" if log.outcome == "resolved" else "fail"


def within(points: Sequence[str], limit: int) -> tuple[list[str], bool]:
    """The points, cut to fewer than `limit` words in all, and whether anything was cut."""
    words_left, chars_left = limit - 1, limit * _CHARS_A_WORD
    kept: list[str] = []
    for point in filter(None, map(str.strip, points)):
        words = re.findall(r"\S+\s*", point[:chars_left])
        fitting = "".join(words[:words_left]).rstrip()
        if fitting != point:
            if fitting:
                kept.append(fitting)
            kept[-1] += CUT_MARK
            return kept, True
        kept.append(point)
        words_left -= len(point.split())
        chars_left -= len(point)
    return kept, False
