"""The vocabulary of verdicts."""

from __future__ import annotations

import re
from typing import NamedTuple

AGREE, REVISE, DISAGREE, UNKNOWN = "AGREE", "REVISE", "DISAGREE", "UNKNOWN"


class Phrases(NamedTuple):
    """A pattern that ignores case. Few replies are prose, so it is compiled only when used."""

    pattern: str

    def occur_in(self, text: str) -> bool:
        return bool(re.search(self.pattern, text, re.IGNORECASE))

    def removed_from(self, text: str) -> str:
        return re.sub(self.pattern, "", text, flags=re.IGNORECASE)


def _any_of(*alternatives: str) -> Phrases:
    """Each alternative matches whole words only."""
    return Phrases(rf"(?<![a-z])(?:{'|'.join(alternatives)})(?![a-z])")


# The name of the group that matches is the verdict.
_KEYWORDS = _any_of(
    r"(?P<AGREE>agree(?:d|s|ing)?|approved?|lgtm)",
    r"(?P<REVISE>revise|(?:needs|request) (?:revisions?|changes|work)"
    r"|(?:changes|revisions?) (?:requested|required|needed))",
    r"(?P<DISAGREE>disagree(?:d|s|ing)?|reject(?:ed)?)",
)
KEYWORD = re.compile(_KEYWORDS.pattern, re.IGNORECASE)

# The words from here to HEDGE stand before the keyword. These make a label, as in "Verdict:".
LABEL = _any_of(
    r"verdict|decision|conclusion|recommendation|assessment|judge?ment|ruling|answer|vote|stance",
    r"position|opinion|result|outcome|bottom line|tl;?dr|overall|final|call|summary",
    r"(?:gesamt)?(?:urteil|fazit|ergebnis|entscheidung|bewertung)|veredic?to|verdetto|décision|avis",
    r"conclusi[oó]ne?|conclusão|oordeel|werdykt|karar|sonuç|вердикт|итог|вывод|решение",
    r"(?:评审|审查)?(?:意见|结果)|评审|结论|結論|判定|裁决|裁定|判断|評決|評価|결론|판정",
)
# These make a label outrank the others, as in "Final verdict:".
FINAL = _any_of(
    r"overall|finale?|current|updated|revised|new|now|this (?:round|time)|最终|最終|总体|総合|최종"
)
# These change nothing, as in "My verdict is".
FILLER = _any_of(
    r"my|our|the|i|we|is|a|an|review|reviewer(?:'s)?|code|round|this|of|therefore|so|thus|still|remains",
    r"(?:for|on) the (?:whole|entire) \w+",
    r"stays|fully|strongly|completely|now|do|yes|here|follows|below|mein|mon|mi|meu|global|我的",
)
# These mark a verdict as another's, or another round's, as in "Previous verdict:".
NOT_THIS_ONE = _any_of(
    r"previous(?:ly)?|prior|earlier|last|old|original|initial|first|former|was|were|your|their",
    r"his|her|its|author|proposer|other|expected|example|sample|e\.g|would|will|\w+'(?:ll|d)",
    r"if|once|when|next|future|expect|after that|format|template|shape",
)
_SHOWS = (
    r"sa(?:ys?|id)|wr[io]tes?|prints?|returns?",
    r"(?<!structured )outputs?|emits?|reads|contains?|logs|asks?|asked",
    r"tells?|told|wants?|demands?|instructs?|claims?|fixture|stub|comment|example|sample|template",
)
# These introduce a block that the writer only shows, as in "The test prints:".
EXHIBIT = _any_of(*_SHOWS)
# These lead up to a verdict that the writer only reports, as in "I was told to".
REPORTING = _any_of(*_SHOWS, r"cannot|can't|not|be|to|for|or|matching|copied|pasted")
# These introduce a list of the possible verdicts, as in "End with one of:".
OFFER = _any_of(
    r"one of|either|options?|choices?|choose|pick|scheme|instructions?",
    r"(?:end|finish|close|answer|reply) with",
)
NEGATION = _any_of(r"not|no|never|cannot|unable|hardly|non|nicht|pas|\w+n't")
HEDGE = _any_of(
    r"partial(?:ly)?|partly|mostly|largely|broadly|conditional(?:ly)?|tentative(?:ly)?|almost",
    r"nearly|provisional(?:ly)?|preliminary|lean(?:ing|s)?|somewhat|weak(?:ly)?|qualified",
    r"probably|likely|would|could|might|draft|in principle",
)

# In the keyword's own clause, only these may follow it. Anything else limits it.
PLAIN_SEQUEL = _any_of(
    r"with (?:no \w+|nothing to \w+|(?:the|this|your) (?:\w+ )?(?:change|patch|proposal|plan|fix))",
    r"and|without \w+|as (?:is|written|proposed|it stands)|on (?:all|every|both) \w+",
    r"no (?:\w+ ){0,2}(?:issues|findings|changes|blockers|objections|concerns|conditions)",
    r"0 (?:blockers?|high|major|critical|medium|issues|findings)|nits?|minor|low",
    r"(?:high )?confidence(?:\W+high)?|score|risk|needed|required|found|remaining",
    r"fully|completely|unconditionally|final|unchanged",
    r"(?:was|from|previously) (?:revise|disagree)(?: (?:last|in|before)[\w ]{0,12})?",
    r"ship it|(?:ready|safe) to \w+|lgtm|agreed?",
    r"(?:sin|sans|sem|senza|ohne|keine|без) \w+(?: nötig)?|\w{1,20} (?:нет|не (?:нужн|требу)\w+)",
    r"(?:无需|没有|无)\w*|可以?(?:合并|合入|发布)|\w{0,20}(?:なし|不要|없음)|です|입니다",
)
# These limit an AGREE when they open the clause after it.
LIMIT = Phrases(
    r"^\W*(?:(?:but|if|once|until|unless|pending|provided|providing|assuming|subject|except|only"
    r"|modulo|apart|aside|contingent|conditional\w*|partial\w*|partly|mostly|in (?:part|principle)"
    r"|for (?:now|the)|so far|as soon as|the moment|upon"
    r"|none|no\W*$|nothing\W*$|false|n/a|not|just kidding"
    r"|with (?:\w+ )?(?:change|caveat|reserv|condition)\w*|after (?:you|fixing|adding)"
    r"|wenn|sofern|aber|si|mais|pero|se|если|но)\b|但|前提|条件|ただし)"
)
# These limit it from anywhere in the rest of its paragraph.
CONDITION = _any_of(
    r"but|however|though|although|provided|providing|subject to|contingent|assuming|unless|except",
    r"(?:if|once|after|when) (?:you|they|we|that|this|these|those)|must|ha(?:s|ve) to|needs? to",
    r"first[.,]|sofern|vorausgesetzt|à condition|siempre que|при условии",
)
# These take it back from anywhere below.
RETRACTION = _any_of(
    r"on second thoughts?|scratch that|i (?:retract|withdraw|take (?:that|it) back|spoke too soon)",
    r"correction|(?:actually|wait)\W+(?:no|wait)|chang(?:e|ed|ing) (?:my mind|my verdict|that to)",
    r"(?:do not|don't|must not|should not|shouldn't|cannot|can't) (?:be )?(?:merged?|ship|go in)",
    r"i (?:do not|don't|cannot|can't|won't|am not|refuse)(?: \w+)? (?:agree|approve|sign|doing)\w*",
    r"not (?:yet )?(?:ready|safe|mergeable)|(?:must|needs? to|ha(?:s|ve) to) be \w+ed|you must",
    r"should be (?:rejected|reverted|blocked)|needs? (?:another|more|further|rework)",
    r"before (?:you |this |it )?(?:is |can be )?(?:merg|ship|releas|deploy|land)\w*",
    r"(?:is|are) conditional|conditional on|holds only|only (?:if|once|after|applies|covers)",
    r"as far as(?! i )|up to a point|in spirit",
    r"provided (?:that|you)|on (?:the )?condition|(?:as|so) long as|assum(?:es|ing) (?:that|you)",
    r"(?:once|after|if|until) [^.]{0,60} (?:is|are|gets?) (?:fixed|added|addressed|resolved)",
    r"i (?:could not|couldn't|was unable to|did not|didn't|have not|haven't|have yet to) "
    r"(?:\w+ )?(?:read|open|access|see|review|look)\w*",
    r"(?:blockers?|blocking(?: issues?)?|required(?: changes?)?|conditions?):"
    r"(?! none| no | 0| \[\])",
)
# So does any demand or any fault in the present tense, unless its sentence denies it.
TROUBLE = _any_of(
    r"must|ha(?:s|ve) to|needs?|required|mandatory|beforehand|first[.,]",
    r"no sooner|(?:hinges|rests) on",
    r"then (?:ship|merge|land|release)|hold (?:the|off|this|it)|count me|i reject|disregard|unfit",
    r"the other (?:half|\w+ \w+ i)|redo(?:ne|ing)?",
    r"(?:still|yet) (?:\w+ )?(?:wrong|broken|missing|fails|open)",
    r"(?:is|are|remains?) (?:wrong|broken)",
    r"breaks|corrupts|deadlocks|crashes|loses|leaks|truncates|aborting|exited with \w+ [1-9]\d*",
)
DENIAL = _any_of(r"no(?! sooner)|not|nothing|none|never|neither|nor|without|\w+n't|now|fixed|gone")
# These set a condition even from above the verdict.
PRECONDITION = _any_of(
    r"^\W*(?:i )?(?:object(?:ion)?|disput|dissent|push ?back|challeng|contest|counter|oppos|veto"
    r"|rebut|refut|concern|reservation|disagreement|no-?go|nac?k)\w*"
    r"(?::| [—–-]|(?<=(?-i:[A-Z]))$)(?! none| no )",
    r"(?:pre)?conditions?(?: for [^:]{1,40})?:(?! none)|prerequisites?:|no longer (?:stands|holds)",
    r"(?:must|ha(?:s|ve) to|needs? to) [^.]{0,80}(?:before|ahead of|prior to) (?:\w+ ){0,3}"
    r"(?:merg|ship|releas|deploy|land|rollout)\w*",
)
# A sentence with one of these is an aside, whatever else it holds.
ASIDE = _any_of(
    r"non-?blocking|not blocking|optional|nits?|(?:does not|doesn't|don't|do not) block",
    r"nothing (?:\w+ )?(?:needs|must|has|to|blocks)|no (?:further |more )?(?:changes?|blockers?)",
)
SERIOUS_OBJECTION = Phrases(r"""severity["']?\s*[:=]\s*["']?(?:blocker|major|critical|high)""")
