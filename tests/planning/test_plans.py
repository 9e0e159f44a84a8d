"""The checks on a plan, however it is written."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebuttal.planning import plans
from rebuttal.planning.plans.questions import open_questions
from support.plans import ARCHITECTURE, PLAN, RESOLUTION

LABELS = r"(?m)^(Covers|After|Files|Verify|Dropped|Resolution): (.*)$"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    for name in (
        "pages.py",
        "pkg/__init__.py",
        "my notes.md",
        "app/(shop)/[id].tsx",
        ".gitignore",
        "_a_.py",
    ):
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).touch()
    (folder / "out").symlink_to(folder.parent)
    return folder


def problems(project, *edit, dress=lambda text: text):
    texts = (ARCHITECTURE, RESOLUTION, PLAN)
    assert not edit or edit[0] in "".join(texts)
    return plans.check(*(dress(text.replace(*edit) if edit else text) for text in texts), project)


FAULTS = [
    ("Covers: R1, R2", "Covers: R1", "R2", "covered by no step"),
    (" (nobody has asked for it)", "", "R3", "without a reason"),
    ("Covers: R1\n", "", "S1", "covers no requirement"),
    ("Covers: R1\n", "Covers: R9\n", "S1", "R9"),
    ("Resolution: not now.", "", "D2", "Resolution"),
    ("Resolution: not now.", "Resolution: TBD", "D2", "Resolution"),
    ("Resolution: in last_page, since every caller needs it.", "Resolution:", "D1", "Resolution"),
    ("After: none", "After: S2", "S1 S2", "circle"),
    ("After: S1", "After: S2", "S2", "circle"),
    ("After: S1", "After: S1, S7", "S2", "S7"),
    (" (new)", "", "S2", "does not exist"),
    ("tests/test_pages.py (new)", "../x.py (new)", "S2", "outside"),
    ("tests/test_pages.py (new)", "/etc/passwd", "S2", "outside"),
    ("tests/test_pages.py (new)", "out/x.py (new)", "S2", "outside"),
    ("Verify: pytest tests/test_pages.py", "Verify:", "S2", "verify"),
    ("Verify: pytest tests/test_pages.py", "Verify: N/A", "S2", "verify"),
    ("Verify: pytest tests/test_pages.py", "Verify: TODO: add a test", "S2", "verify"),
    ("Resolution: not now.", "Resolution: Unresolved (ask the user)", "D2", "Resolution"),
    ("Resolution: not now.", "Proposed resolution: not now.", "D2", "Resolution"),
    ("Resolution: not now.", "The fast planner's resolution: no.", "D2", "Resolution"),
    ("Resolution: not now.", "Resolution: not resolved", "D2", "Resolution"),
    ("Covers: R1, R2", "Covers: R1 but not R2", "R2", "covered by no step"),
    ("Dropped: R3 (nobody has asked for it)", "Dropped: none. R3 is done.", "R3", "no step"),
    (" (new)", " (new function)", "S2", "does not exist"),
    ("tests/test_pages.py (new)", "app/[new].tsx", "S2", "does not exist"),
    ("Sizes are positive.", "", "Assumptions", "missing or empty"),
    ("Sizes are positive.\n\n##", "\n###", "Assumptions", "missing or empty"),
    ("## Rollback\nRevert the commit.", "", "Rollback", "missing or empty"),
]
DRESSES = [
    lambda text: re.sub(LABELS, r"**\1:** \2", text),
    lambda text: re.sub(LABELS, r"- **\1**: \2", text),
    lambda text: re.sub(LABELS, r"* __\1__: \2", text),
    lambda text: re.sub(LABELS, r"**\1** \2", text),
    lambda text: re.sub(LABELS, r"_\1:_ \2", text),
    lambda text: re.sub(LABELS, r"  + `\1:` \2", text),
    lambda text: re.sub(LABELS, r"\1:\n- \2", text),
    lambda text: re.sub(LABELS, r"- \1:\n  - \2", text),
    lambda text: re.sub(LABELS, r"#### \1\n\n\2\n", text),
    lambda text: re.sub(LABELS, lambda match: f"{match[1].upper()} : {match[2]}", text),
    lambda text: re.sub(r"(?m)^Verify: (.*)$", r"Verify:\n```sh\n\1\n```", text),
    lambda text: re.sub(r"\b([RSD]\d)\b", r"**\1**", text),
    lambda text: re.sub(r"(\b[RSD]\d\b|[\w./]+\.py)", r"`\1`", text),
    lambda text: re.sub(r"(?m)^#+ ", "## ", text),
    lambda text: re.sub(r"(?m)^#", "###", text),
    lambda text: re.sub(r"(?m)^#+ (.*)$", r"**\1**", text),
    lambda text: re.sub(r"(?m)^### S(\d) ", r"### Step S\1: ", text),
    lambda text: re.sub(r"(?m)^- (R\d): (.*)$", r"| \1 | \2 |", text),
    str.lower,
    lambda text: "\ufeff" + text.replace("\n", "  \r\n"),
    lambda text: text.replace("\n", "\n\n"),
]


@pytest.mark.parametrize("dress", [str, *DRESSES])
def test_a_sound_plan_passes_in_any_dress(project, dress):
    assert problems(project, dress=dress) == []


@pytest.mark.parametrize("dress", [str, *DRESSES])
def test_each_fault_is_named_in_any_dress(project, dress):
    for old, new, ids, reason in FAULTS:
        found = problems(project, old, new, dress=dress)
        assert sorted(problem.id for problem in found) == ids.split(), (old, new)
        assert all(reason in problem.reason for problem in found), (old, new)


@pytest.mark.parametrize(
    "edit",
    [
        ("Covers: R1, R2", "Covers: R1-R2"),
        ("Covers: R1, R2", "Covers: R1 (not R9) and R2"),
        (
            "Files: pages.py\n",
            "Files: pkg/__init__.py, `my notes.md`; app/(shop)/[id].tsx, .gitignore, _a_.py\n",
        ),
        ("Files: pages.py\n", "Files: pages.py:3 (rounding, mostly), [pages.py](pages.py), pkg/\n"),
        ("Files: pages.py\n", "Files:\n- `pages.py`: round up, then test\n- `b.py` **(new)**\n"),
        ("Files: pages.py\n", "Files: none\n"),
        ("Dropped: R3 (nobody has asked for it)", "## Dropped\n- **R3**: nobody asked"),
        ("Files: pages.py\n", "Files (2): `pages.py#L3` `.gitignore`\n"),
        ("Files: pages.py\n", "Files:\n- Modify: `pages.py`\n  - round up\n- Create: `b.py`\n"),
        ("Files: pages.py\n", "Files: pages.py (see `last_page()`)\n"),
        ("Covers: R1\n", "S3 uploads are retried here.\nCovers: R1\n"),
        ("After: none", "After: — (can run beside S2)"),
        ("## Rollback", "## Risks, Mitigations and Rollback"),
        ("## Rollback", "## Rollback / Recovery"),
        ("Verify: pytest", "Verify: grep '<!--' index.html && pytest"),
        (
            "## Blind spots",
            "## More\n| Id | Resolution |\n|---|---|\n| D3: sizes | Keep them |\n\n## Blind spots",
        ),
        ("Files: pages.py\n", "Files: b.py (new) and pages.py\n"),
        ("Revert the commit.", "- S1: revert it\n- **S2**: delete the test"),
        ("Revert the commit.", "```sh\n# undo\ngit revert HEAD\n```"),
        ("Sizes are positive.", "None."),
        ("## Assumptions", "### S3 bucket layout\nOne a tenant.\n\n## Assumptions"),
        ("# Plan", "# Plan\n## S3 Bucket Layout\nOne a tenant."),
        ("# Plan", "# Plan\n### S2 Geometry Cells\nOne a tenant."),
        ("Covers: R1\n", "#### S3 bucket layout\nCovers: R1\n"),
        ("Covers: R1\n", "#### S3 Bucket Layout\nCovers: R1\n"),
        ("Files: pages.py, ", "#### S3 Bucket Layout\nOne a tenant.\n#### Work\nFiles: pages.py, "),
        ("### S2 Test it", "### S3 Storage\nOne a tenant.\n\n### S2 Test it"),
        ("## Assumptions", "### S3 Bucket Layout\nOne a tenant.\n\n## Assumptions"),
        ("## Assumptions", "## Notes\n### S3 Layout of the Buckets\nFlat.\n\n## Assumptions"),
        ("# Plan", "# Plan\n### S3 Bucket Layout\nOne a tenant."),
        ("### S2 Test it", "### S2 Test It"),
        ("### S2 Test it", "#### S2 Test It"),
        ("Verify: pytest", "Verify:\n\n    # S3 is mocked\n    pytest"),
        ("### S2 Test it", "### S2 test it"),
        ("## Blind spots", "## D3 charts\nUntouched.\n## Blind spots"),
        ("## Requirements", "R7 buckets hold the files.\n## Requirements"),
        ("Resolution: not now.", "Both gave way. Final resolution: not now."),
        ("Verify: pytest", "Verify:\npytest"),
        ("Verify: pytest tests/test_pages.py", "Verify:\nRun `pytest`."),
        ("After: none", "After:\nThis comes before S2."),
        ("# Plan", "# Plan\n```\n### S9 Only an example\n```\n<!-- ### S8 Later -->"),
        ("# Architecture", "# Architecture\nFiles are kept in Cloudflare R7."),
    ],
)
def test_other_ways_of_writing_pass(project, edit):
    assert problems(project, *edit) == []


@pytest.mark.parametrize(
    "line", ["Verify: {}", "- **Verify:** `{}`", "__Verify__: {}", "Verify:\n```\n{}\n```"]
)
def test_a_verify_command_is_kept_as_written(line):
    command = "pytest tests/test_* -k 'a_ or b' **/x"
    assert plans.steps(f"### S1\n{line.format(command)}")[0].verify == command


@pytest.mark.parametrize(
    ("label", "indent"),
    [
        ("Verify:", "    "),
        ("**Verify:**\n", "\t"),
        ("- Verify:\n", " " * 6),
        ("#### Verify", "    "),
    ],
)
@pytest.mark.parametrize(
    "lines",
    [
        ["pytest -q"],
        ["# All of them", "pytest -q"],
        ["make", "", "Rscript check.R"],
        ["./check *.py \\", "  - --strict"],
    ],
)
def test_an_indented_command_is_kept_as_written(label, indent, lines):
    block = "\n".join(indent + line for line in lines)
    (step,) = plans.steps(f"### S1\n{label}\n{block}\n\nThat is all.\nCovers: R1")
    assert (step.verify, step.covers) == ("\n".join(filter(None, lines)), ["R1"])


def test_an_indented_list_under_verify_is_no_code():
    assert plans.steps("### S1\nVerify:\n    - `pytest -q`")[0].verify == "pytest -q"


def test_among_steps_in_title_case_the_next_one_is_a_step_even_without_fields(project):
    def dress(text):
        return text.replace("Test it", "Test It")

    found = problems(project, "Dropped", "### S3 Document It\n\nDropped", dress=dress)
    assert {problem.id for problem in found} == {"S3"}


@pytest.mark.parametrize(
    "step",
    [
        "### S1\nFiles:\npages.py\nmissing.py",
        "### S1\nFiles:\n- pages.py\n\n- missing.py",
        "### S1\nFiles: pages.py - rounding, missing.py - helper",
        "### S2.1\nFiles to change: missing.py",
        "### Phase 2: S3b Title\n**Covers:** R1 | **File(s):** pages.py | **Files:** missing.py",
    ],
)
def test_no_way_of_listing_hides_a_missing_file(project, step):
    assert "names missing.py," in str(plans.check(ARCHITECTURE, RESOLUTION, step, project))


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("prose", ["Add a test for `last_page`", "this covers the last page."])
def test_prose_under_an_empty_verify_is_no_command(project, gap, prose):
    (found,) = problems(project, "Verify: pytest tests/test_pages.py", f"Verify:{gap}{prose}")
    assert found.id == "S2"
    assert "verify" in found.reason


def test_a_step_with_no_fields_is_still_a_step(project):
    assert {p.id for p in problems(project, "Dropped", "### S3 Document it\n\nDropped")} == {"S3"}


@pytest.mark.parametrize(
    "files",
    [
        *("a.py, NEW b.py", "a.py; **new:** b.py", "a.py, new file `b.py`", "a.py, b.py NEW"),
        *("a.py, (new) b.py", "a.py, b.py — new", "a.py, b.py (to be created)", "a.py, [NEW] b.py"),
        *("modify a.py, create b.py", "Existing: a.py; New: b.py", "a.py, b.py *(new)*: tests"),
    ],
)
def test_ways_to_mark_a_new_file(files):
    assert plans.steps(f"### S1\nFiles: {files}")[0].files == {"a.py": False, "b.py": True}


def test_a_mark_that_is_not_understood_gets_the_form_to_use(project):
    (found,) = problems(project, "tests/test_pages.py (new)", "brand-new tests/test_pages.py")
    assert "b.py (new)`" in found.reason


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Questions for the user\n- Up?\n- Why?\n## Constraints\n- Fast?", ["Up?", "Why?"]),
        ("## Questions for the user\n1. Up?\nAnswer: yes\n2. Why?\n   Answer:", ["Why?"]),
        ("## Questions for the user\n- Up?\n- **Answer:** none\n- Why?\n  Answer: TBD", ["Why?"]),
        ("## Questions for the user\nTwo remain:\n- Up\n  or down?\n  - a", ["Up or down? a"]),
        ("## Questions for the user\nUp?\n- a\n- b\n\nAnswer:\na\n\nWhy?", ["Why?"]),
        ("## Questions for the user\n### Up?\n- a\nAnswer: a\n### Why?", ["Why?"]),
        ("**Questions for the user**\n**Up?**\n**Constraints**\n- Fast", ["Up?"]),
        ("- **Questions for the user**: Up?\n- **Constraints**: fast", ["Up?"]),
        ("- **Questions for the user**:\n  - Up? Answer: yes\n  - Why?\n- Fast", ["Why?"]),
        ("## Questions for the user\nNone.", []),
        ("## Questions for the user\n- None: the task is clear.", []),
        ("## Questions for the user\nThe task is clear.", []),
        ("## Open questions\n- Is the user table big?\n- For the user: up?", ["For the user: up?"]),
        ("## Open questions\n- Up? Only the user knows.", ["Up? Only the user knows."]),
        ("## Open questions (for the user)\n- Up?", ["Up?"]),
        (ARCHITECTURE, []),
    ],
)
def test_the_questions_that_the_user_has_yet_to_answer(text, expected):
    assert open_questions(text) == expected
    assert open_questions(text.replace("\n", "\r\n\r\n")) == expected


def test_an_empty_plan_or_a_repeated_id_does_not_pass(project):
    assert {p.id for p in plans.check("", "", "", project)} >= {"architecture.md", "master-plan.md"}
    assert "two steps" in str(problems(project, "### S2", "### S1"))


@given(
    st.lists(
        st.sampled_from((PLAN + RESOLUTION + ARCHITECTURE + "```\n---").split("\n")) | st.text()
    ).map("\n".join)
)
def test_no_text_passes_without_a_rollback_section(project, text):
    text = re.sub("(?i)roll", "", text)
    assert "Rollback" in [problem.id for problem in plans.check(text, text, text, project)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1. Scope: FAIL at first, now fine\n\n**Verdict:** pass", "PASS"),
        ("## Verdict\n\n✅ **PASS**", "PASS"),
        ("### Final verdict: `FAIL` (rollback)", "FAIL"),
        ("Verdict: PASS\n\nVerdict: FAIL", "FAIL"),
        ("Verdict: PASS | FAIL", None),
        ("Verdict: PASS with changes", None),
        ("Verdict: not PASS", None),
        ("Verdict: PASS (only if S2 gets a migration)", None),
        ("Verdict: PASS with no issues", "PASS"),
        ("> Verdict: PASS\n\nEverything would PASS.", None),
    ],
)
def test_the_validators_verdict(text, expected):
    assert plans.reading.verdict(text) == expected
