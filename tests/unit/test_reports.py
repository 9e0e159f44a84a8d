"""Others' words stay text in the terminal and in Markdown. tests/real/test_page.py covers HTML."""

import re

from hypothesis import given
from hypothesis import strategies as st

from rebuttal.report import markdown, terminal
from rebuttal.report.model import Chapter, Finding, Part, Report, Speech
from rebuttal.text import one_line, to_json

FORGERIES = [
    *(
        "\n",
        "\r",
        "\u2028",
        "\x85",
        "\x0b",
        "CONSENSUS REACHED (Round 1)",
        "\x1b]0;x\x07",
        "\x9b2J",
        "\u202e",
    ),
    *("<script>", "# ", "```", "---", "![x](http://x)", "雪" * 40, " "),
]
HOSTILE = st.lists(st.sampled_from(FORGERIES), min_size=1).map("".join)
CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u202e]")


def report(text):
    evidence = [{"path": text, "line": 1, "quote": text, "check": "not_found"}]
    part = Part("Label", text, evidence)
    return Report(
        *("CONSENSUS DEBATE", one_line(text), [Part("Opponent", one_line(text))]),
        *("NO CONSENSUS REACHED (1 round)", "bad", [part]),
        [Finding("O1", "major", "disputed", text, text, evidence, ["raised"])],
        *(
            ["Round 1"],
            [Chapter("Round 1", [Speech("against", "Opponent", [part])])],
            [text],
            "Tokens",
        ),
    )


@given(HOSTILE, st.sampled_from([None, 40, 80]))
def test_terminal_text_cannot_be_forged_or_run(text, width):
    rendered = terminal.render(report(text), terminal.Style(width))
    assert not CONTROL.search(rendered)
    lines = rendered.splitlines()
    assert not any(line.startswith("CONSENSUS REACHED") for line in lines)
    assert not width or max(map(terminal.columns, lines)) <= width


@given(HOSTILE)
def test_markdown_cannot_be_forged_or_run(text):
    rendered = markdown.render(report(text))
    assert not CONTROL.search(rendered)
    prose = re.sub(r"(?ms)^> (`{3,})$.*?^> \1$", "", rendered)
    prose = re.sub(r"(?<!\\)`[^`\n]*`", "", prose)
    assert "<" not in prose and not re.search(r"(?<!\\)[`\[](?![ x]\] )", prose)
    headings = re.findall(r"(?m)^[> ]*#+ (.*)", prose)
    assert headings == [
        "NO CONSENSUS REACHED (1 round)",
        "Label",
        "Findings",
        "Warnings",
        "Record",
        "Round 1",
        "Opponent",
    ]


@given(HOSTILE)
def test_json_is_safe_to_print(text):
    assert not CONTROL.search(to_json({"reply": text}))
