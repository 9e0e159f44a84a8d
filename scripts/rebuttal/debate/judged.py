"""Advocate, critic and judge. The seats share nothing but a short log."""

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
SIDE_WORDS, JUDGE_WORDS = 200, 100  # an entry stays under these
CUT_MARK = "…[cut]"
_CHARS_A_WORD = 15  # holds the limit for text without spaces
_QUOTES, _QUOTE_CHARS = 8, 400


def entries(log: Log) -> list[LogEntry]:
    return [answer.entry for answer in log.all(Answered) if answer.entry]


def rounds(log: Log) -> int:
    """The finished ones."""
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
    # A side's own last entry is news to it too: it shows the checks, and what was cut.
    seen = max(len(written) - len(ORDER), 0)
    task = role if role == "critic" or written else "advocate_opening"
    recap = briefing + data("debate_log", written[:seen])
    return AskAll([Ask(turn, role, (task,), data("debate_log", written[seen:]), recap)])


def score(answer: Answered) -> Answered | None:
    reply = answer.reply
    if isinstance(reply, Judgement):
        return replace(answer, entry=_decision(reply))
    if not isinstance(reply, (Advocacy, Criticism)) or not any(reply):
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
    # A critic may find nothing; anyone else who lists nothing is heard through their prose.
    if isinstance(reply, Advocacy):
        kept, is_cut = within(reply.claims or [reply.argument], SIDE_WORDS)
        entry = LogEntry("advocate", claims=tuple(kept))
    else:
        points = reply.objections or ([] if is_structured else [reply.argument])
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
        head = "".join(re.findall(r"\S+\s*", point[:chars_left])[:words_left]).rstrip()
        if head != point:
            kept += [head] if head else []
            return [*kept[:-1], kept[-1] + CUT_MARK], True
        kept.append(point)
        words_left -= len(point.split())
        chars_left -= len(point)
    return kept, False
