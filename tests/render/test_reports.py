"""Others' words stay text in the terminal and in Markdown. test_page.py covers HTML."""

import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from rebuttal.model.findings import Evidence, Finding, Proof, Run
from rebuttal.render import markdown, terminal
from rebuttal.render.finding import row
from rebuttal.render.outline import Block, Chapter, Ending, Point, Report, Speech, Summary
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
    *("`", "~~~", "\\", "@all", "#1", "GH-1", "    ", "> ", "[a]: b", "|"),
]
HOSTILE = st.lists(st.sampled_from(FORGERIES), min_size=1).map("".join)
CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u202e]")


def report(text):
    evidence = (Evidence(text, 1, text, "not_found"),)
    block = Block("Label", text, evidence)
    proof = Proof("reproduced", Run(20, text), Run(0, text))
    finding = Finding("O1", "major", text, text, text, evidence, reproduction=text, proof=proof)
    line = one_line(text)
    point = Point("O1 major", line, ["reproduced"], [Block("", line), Block("Fix", line)], "Found.")
    summary = Summary(
        "Not ready.", "bad", f"Work on {line}", [point], [Block("Cause", line)], [f"Unread: {line}"]
    )
    return Report(
        banner="CONSENSUS DEBATE",
        topic=line,
        facts=[Block("Opponent", line)],
        ending=Ending("NO CONSENSUS REACHED (1 round)", "bad", [block]),
        chapters=[Chapter("Round 1", [Speech("against", "Opponent", [block])])],
        warnings=[text],
        cost="Tokens",
        rows=[row(finding, "disputed", ["raised"])],
        columns=["Round 1"],
        summary=summary,
    )


@given(HOSTILE, st.sampled_from([None, 40, 80]))
def test_terminal_text_cannot_be_forged_or_run(text, width):
    rendered = terminal.render(report(text), terminal.Style(width))
    assert not CONTROL.search(rendered)
    lines = rendered.splitlines()
    assert not any(line.startswith("CONSENSUS REACHED") for line in lines)
    assert not width or max(map(terminal.columns, lines)) <= width


def rendered_markdown(text):
    """The tokens that a CommonMark parser finds, those within lines too."""
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    return [token for block in blocks for token in (block, *(block.children or ()))]


@given(HOSTILE)
def test_markdown_cannot_be_forged_or_run(text):
    rendered = markdown.render(report(text))
    assert not CONTROL.search(rendered)
    tokens = rendered_markdown(rendered)
    assert not {"html_block", "html_inline", "link_open", "image"} & {
        token.type for token in tokens
    }
    prose = " ".join(token.content for token in tokens if token.type == "text")
    assert not re.search(r"@\w|#\d|GH-\d|://", prose)
    headings = [
        after.content for token, after in zip(tokens, tokens[1:]) if token.type == "heading_open"
    ]
    assert headings == [
        *("Not ready.", "NO CONSENSUS REACHED (1 round)", "Label", "Findings"),
        *("O1's script: reproduced", "Warnings", "Record", "Round 1", "Opponent"),
    ]


def test_a_models_code_is_still_code():
    text = "Use `a < b`:\n\n```python\nif a < b:\n    pay(*cards)  # @all\n```\nDone."
    tokens = rendered_markdown(markdown.render(report(text)))
    assert ("python", "if a < b:\n    pay(*cards)  # @all\n") in [
        (t.info, t.content) for t in tokens
    ]
    assert ("code_inline", "a < b") in [(token.type, token.content) for token in tokens]


@given(HOSTILE, st.integers(100, 3000))
def test_a_shortened_report_keeps_the_answer_and_the_outcome(text, chars):
    short = terminal.shortened(terminal.render(report(text * 200)), chars)
    assert short.startswith("Not ready.")
    assert "\nNO CONSENSUS REACHED (1 round)\n" in short
    assert len(short) < chars + 200


@given(HOSTILE)
def test_json_is_safe_to_print(text):
    assert not CONTROL.search(to_json({"reply": text}))
