"""A review from start to summary, in a terminal and through the server."""

import json
import threading

import pytest

from support.replies import BUG, answer, critique, lasting, objection, opening, proposal, ruling
from support.world import GOOD_CODE, PACKAGE, eventually

BLOCKER = objection(evidence=[BUG])


def start(client, **arguments):
    return client.call("debate_start", cwd=client.cwd, diff="worktree", **arguments)


@pytest.mark.real_cli
def test_a_clean_change_takes_one_turn_of_each_side_and_they_run_together(repo):
    both = threading.Barrier(2, timeout=60)

    def once_both_are_asked(step):
        return lambda _: (both.wait(), step)[1]

    repo.codex.script(once_both_are_asked(opening(ready=True)))
    repo.claude.script(once_both_are_asked(proposal()))
    result = repo.json("review")
    assert (result["exit"], result["readiness"], result["usage"]["turns"]) == (0, "ready", 2)
    assert (result["outcome"], result["verdict"], result["independence"]) == (
        "consensus",
        "AGREE",
        "cross_vendor",
    )
    assert result["coverage"] == {"files": 1, "reviewed": 1, "skipped": [], "unread": []}


@pytest.mark.real_cli
def test_the_answer_comes_first_in_the_summary_and_in_every_report(repo):
    long = {key: f"`{key}` <b> & " * 500 for key in ("claim", "failure", "fix")}
    nit = objection("A nit.", "minor")
    repo.settings(review_reasoning=None)
    repo.codex.script(critique("REVISE", nit, {**BLOCKER, **long}))
    done = repo.rebuttal("review", "--quick")
    lines = done.stdout.splitlines()
    assert (done.returncode, lines[0]) == (1, "Not ready: 1 blocker stands.")
    assert lines[1] == "Uncommitted work on main: 1 of 1 file read."
    assert lines[3] == "O2 blocker  pages.py:3"
    assert "Found by codex." in done.stdout
    assert "Reviewed by codex (gpt-6.3-astra, low effort)." in lines
    assert "--reasoning high raises it" in done.stdout
    assert len(lines) < 24

    session = lines[-1].split()[-1]
    summary = json.loads(repo.rebuttal("show", session, "--format", "json").stdout)["summary"]
    assert summary.startswith("Not ready")
    assert len(summary.split("**O1")[0]) < 1200
    for form in ("text", "md", "html"):
        report = repo.rebuttal("show", session, "--format", form).stdout
        assert report.index("Not ready") < report.index("First reading")
        assert "CONSENSUS" not in report
        assert "SINGLE ROUND" not in report
        assert "disputed" not in report
    assert "review   not ready    main: " in repo.rebuttal("list").stdout


@pytest.mark.real_cli
def test_an_effort_that_was_chosen_gets_no_advice(repo):
    repo.codex.script(critique())
    summary = repo.json("review", "--quick", "--reasoning", "low")["summary"]
    assert "low effort" in summary
    assert "default effort" not in summary


def test_with_no_target_it_takes_the_branch_and_its_uncommitted_work_and_names_the_base(repo):
    repo.codex.script({**critique(), "times": -1})
    repo.git("switch", "-qc", "topic")
    repo.commit()
    repo.write(".env", "A=b")
    repo.write(".rebuttal/plans/x/task.md", "Our own.")
    assert (
        "The branch topic against main: 1 of 2 files" in repo.json("review", "--quick")["summary"]
    )
    repo.git("update-ref", "refs/remotes/origin/trunk", "main")
    repo.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
    assert "against origin/trunk" in repo.json("review", "--quick")["summary"]
    repo.write("notes.md", "More.")
    assert "against origin/trunk: 2 of 3 files" in repo.json("review", "--quick")["summary"]
    uncommitted = repo.json("review", "worktree", "--quick")["summary"]
    assert "Uncommitted work on topic: 1 of 2 files" in uncommitted
    assert "This leaves out 1 commit that origin/trunk lacks." in uncommitted


def test_an_empty_change_says_so_and_only_debate_fails_on_it(repo):
    repo.commit()
    done = repo.rebuttal("review")
    assert done.returncode == 0
    assert done.stdout.startswith("Nothing to review.")
    assert repo.rebuttal("debate", "--diff", "worktree").returncode == 2
    client = repo.connect()
    assert (
        "Nothing to review" in client.call("debate_start", cwd=client.cwd, recheck=True)["summary"]
    )
    assert not repo.codex.requests
    assert not repo.json("list")["sessions"]


def test_a_host_that_accepts_all_ends_the_review_and_the_opening_was_sealed_until_then(repo):
    repo.codex.script(opening("SEALED", objections=[BLOCKER]), critique("REVISE"))
    client = repo.connect()
    session = start(client)["session_id"]
    waited = client.call("debate_wait")
    views = [repo.rebuttal("show", session, "--format", form).stdout for form in ("json", "md")]
    assert waited["usage"]["turns"] == 1
    assert '"answered"' in views[0]
    assert not [text for text in ("SEALED", "page is lost") if text in str([waited, *views])]
    assert (
        "no such objection"
        in client.call("debate_respond", findings=[], answers=[answer("O1")])["error"]["message"]
    )

    assert client.call("debate_respond", findings=[])["phase"] == "your_turn"
    assert (
        "only your own"
        in client.call("debate_respond", answers=[answer("O1", "withdraw")])["error"]["message"]
    )
    result = client.call("debate_respond", answers=[answer("O1", "accept")])
    assert (result["outcome"], result["readiness"], result["verdict"]) == (
        "consensus",
        "not_ready",
        "REVISE",
    )
    assert (result["objections"][0]["status"], len(repo.codex.requests)) == ("accepted", 2)
    assert "SEALED" in repo.rebuttal("show", session, "--format", "json").stdout


def test_an_edit_that_is_undone_resolves_nothing(repo):
    resolved = critique(rulings=[ruling("O1", "resolved")])
    repo.codex.script(critique("REVISE", BLOCKER), critique("REVISE"), resolved)
    client, buggy = repo.connect(), (repo.project / "pages.py").read_text()
    client.debate(diff="worktree")
    for text in (f"{buggy}# Hm.\n", buggy):
        repo.write("pages.py", text)
        result = client.call("debate_respond", answers=[answer("O1", "accept")])
    assert (result["readiness"], result["objections"][0]["status"]) == ("not_ready", "accepted")
    assert "no reviewed file has changed" in str(result["warnings"])


@pytest.mark.parametrize(
    ("unfit", "shown"),
    [
        ({"text": "VERDICT: AGREE"}, "VERDICT: AGREE"),
        (
            {"text": json.dumps({**critique()["reply"], "bugs": ["Every price goes negative."]})},
            "Every price",
        ),
    ],
    ids=["prose", "stray key"],
)
def test_a_reply_outside_the_schema_is_asked_for_once_more_and_never_passes(repo, unfit, shown):
    repo.codex.script(unfit, unfit, unfit, critique("REVISE", BLOCKER))
    result = repo.json("review", "--quick")
    assert (result["exit"], result["readiness"], len(repo.codex.requests)) == (3, "incomplete", 2)
    assert "Restate it" in repo.codex.requests[1].prompt
    assert shown in result["summary"]
    assert repo.json("review", "--quick")["exit"] == 1


@pytest.mark.real_cli
def test_a_turn_that_ends_on_commentary_is_no_answer(repo):
    content = [{"type": "output_text", "text": json.dumps(critique()["reply"])}]
    note = {"type": "message", "role": "assistant", "phase": "commentary", "content": content}
    repo.codex.script({"items": [note]})
    assert repo.json("review", "--quick")["exit"] == 3


@pytest.mark.real_cli
def test_a_reviewer_whose_sandbox_is_broken_leaves_the_review_incomplete(repo):
    repo.break_sandbox("bwrap: setting up uid map: Permission denied")
    repo.codex.script({"shell": "cat pages.py"}, critique())
    result = repo.json("review", "--quick")
    assert (result["exit"], result["readiness"]) == (3, "incomplete")
    assert "sandbox" in result["summary"]


def test_self_critique_is_never_ready(repo):
    repo.uninstall("codex")
    repo.log_out("claude")
    client = repo.connect()
    start(client, findings=[])
    result = client.call("debate_respond", critique={"verdict": "AGREE", "summary": "Fine."})
    assert (result["outcome"], result["readiness"]) == ("consensus", "incomplete")


def test_one_seat_has_nobody_to_be_independent_of(repo, vendor):
    repo.apis[vendor].script(critique())
    assert repo.json("review", "--quick", "--vs", vendor)["independence"] == "unknown"


def test_arguments_may_come_as_json_text(repo):
    repo.codex.script(critique())
    result = start(
        repo.connect(),
        quick="true",
        files='["pages.py"]',
        findings=json.dumps([BLOCKER]),
        parts="2",
    )
    assert (result["outcome"], result["objections"][0]["raised_by"]) == (
        "single_round",
        ["proposer"],
    )


def test_a_long_result_fits_codex_and_keeps_the_answer_and_the_outcome(repo):
    many = [objection(f'"雪" {number} ' * 60, evidence=[BUG]) for number in range(80)]
    repo.codex.script(critique("REVISE", *many, summary='"\\' * 30_000))
    client = repo.connect()
    start(client, quick=True)
    closed = client.call("debate_close")  # the client asserts the bound
    assert closed["summary"].startswith("Not ready: 80 blockers")
    assert "full_result" in closed
    assert closed["report"].startswith("Not ready")
    assert closed["outcome"] == "single_round"


def large_change(repo, folders="abc"):
    repo.commit()
    repo.settings(context_budget_chars=6000)
    for folder in folders:
        for name in ("code", "tests"):
            repo.write(f"{folder}/{name}.py", f"{folder}_{name} = 1\n" * 180)


def test_a_large_change_is_read_in_parts_and_a_later_round_goes_only_where_it_must(repo):
    large_change(repo)
    repo.write("package-lock.json", '{"pinned": 1}\n' * 300)
    together = threading.Barrier(3, timeout=60)
    found = objection(evidence=[{"path": "b/code.py", "line": 1, "quote": "b_code = 1"}])

    def read(request):
        together.wait()
        return critique("REVISE", found) if "b_code" in request.prompt else critique()

    repo.codex.script({"play": read, "times": 3}, critique(rulings=[ruling("O1", "resolved")]))
    client = repo.connect()
    first = client.debate(diff="worktree", parts=3)
    for request in repo.codex.requests:
        held = [folder for folder in "abc" if f"{folder}_code" in request.prompt]
        assert len(held) == 1
        assert f"{held[0]}_tests" in request.prompt
        assert all(f"{folder}/code.py" in request.prompt for folder in "abc")
    skipped = [{"path": "package-lock.json", "reason": "generated, with no room left"}]
    assert first["coverage"] == {"files": 7, "reviewed": 6, "skipped": skipped, "unread": []}

    repo.write("b/code.py", "b_code = 2\n" + "b_code = 1\n" * 179)
    last = client.call("debate_respond", answers=[answer("O1", "accept")])
    assert (last["readiness"], len(repo.codex.requests)) == ("ready", 4)
    assert "b_tests" in repo.codex.requests[3].everything
    assert "+b_code = 2" in repo.codex.requests[3].prompt


def test_past_the_parts_it_is_incomplete_and_names_the_files_and_the_flag(repo):
    large_change(repo)
    repo.codex.script({**critique(), "times": -1})
    done = repo.rebuttal("review", "--quick", "--parts", "2")
    assert done.returncode == 3
    assert done.stdout.startswith("Incomplete: 2 source files went unread.")
    assert "Raise --parts" in done.stdout
    assert "About to spend 2 turns" in done.stderr
    assert all(f"part {number} of 2: codex answered" in done.stderr for number in (1, 2))
    for narrowing in (["--path", "a", "--path", "b/*.py"], ["--exclude", "tests.py"]):
        result = repo.json("review", "--quick", "--parts", "2", *narrowing)
        assert (result["exit"], {item["reason"] for item in result["coverage"]["skipped"]}) == (
            0,
            {"excluded"},
        )
    turns = len(repo.codex.requests)
    for command in (["review"], ["debate", "--diff", "worktree"]):
        nothing = repo.json(*command, "--path", "nowhere")
        assert (nothing["exit"], nothing["readiness"]) == (3, "incomplete")
    assert len(repo.codex.requests) == turns
    assert not repo.claude.requests


def test_in_a_terminal_each_part_gets_both_reviews(repo):
    large_change(repo, "ab")
    repo.codex.script({**opening(ready=True), "times": -1})
    repo.claude.script({**proposal(), "times": -1})
    assert (repo.json("review")["exit"], len(repo.codex.requests), len(repo.claude.requests)) == (
        0,
        2,
        2,
    )


@pytest.mark.parametrize("size", [250_000, 2_100_000])
def test_a_file_too_large_is_unread_and_a_large_binary_is_only_skipped(repo, size):
    repo.write("huge.py", "x = 1\n" * (size // 6))
    repo.write("huge.bin", b"\0\xff" * size)
    repo.codex.script(critique())
    result = repo.json("review", "--quick")
    assert (result["exit"], [item["path"] for item in result["coverage"]["unread"]]) == (
        3,
        ["huge.py"],
    )
    assert "--exclude" in result["summary"]


@pytest.mark.real_cli
def test_a_crash_neither_repeats_a_finished_opening_nor_grants_new_retries(repo):
    gate, client = threading.Event(), repo.connect()
    silence = {"text": "", "gate": threading.Event()}
    fault = lasting({"status": 500}, "claude")
    repo.claude.script({**opening(), "gate": gate}, fault, silence, fault, critique())
    session = start(client, vs="claude")["session_id"]
    client.call("debate_respond", proposal="Sent during the opening.", wait_seconds=0)
    eventually(lambda: repo.claude.requests)

    def let_the_opening_finish():
        gate.set()
        (stdout_file,) = repo.state.glob("sessions/*/turn-*/stdout")
        eventually(lambda: '"type":"result"' in stdout_file.read_text())

    repo.kill_worker(once=let_the_opening_finish)
    client.call("debate_resume", session_id=session, wait_seconds=0)
    eventually(lambda: len(repo.claude.requests) == 3, "the retry of round 1")
    repo.kill_worker()
    result = client.call("debate_resume", session_id=session)
    assert (result["error"]["kind"], result["usage"]["turns"], len(repo.claude.requests)) == (
        "network",
        1,
        4,
    )


def test_a_version_is_exported_once_and_a_terminated_server_leaves_no_export(repo):
    real = (repo.bin / "git").resolve()
    repo.git("add", "-A")
    repo.fake("git", f'echo "$*" >> {repo.base}/calls\nexec {real} "$@"')
    repo.codex.script({**critique("REVISE"), "times": -1})
    client = repo.connect()
    client.debate(diff="staged")
    client.call("debate_respond", proposal="Second.")
    assert (repo.base / "calls").read_text().count(f"--prefix={repo.tmp}/rebuttal-copies-") == 1
    repo.write("pages.py", GOOD_CODE + "# Staged.\n")
    repo.git("add", "-A")
    client.call("debate_respond", proposal="Third.")
    assert (repo.base / "calls").read_text().count(f"--prefix={repo.tmp}/rebuttal-copies-") == 2
    client.process.terminate()
    client.process.wait(60)
    assert not list(repo.tmp.glob("rebuttal-*"))


@pytest.mark.real_cli
def test_a_terminated_review_leaves_no_export_and_no_scratch(repo):
    repo.git("add", "-A")
    repo.codex.script(
        {"shell": "mkdir $TMPDIR/ro; touch $TMPDIR/ro/x; chmod 500 $TMPDIR/ro"},
        {"text": "", "gate": threading.Event()},
    )
    process = repo.start("python3", PACKAGE, "review", "staged", "--quick")
    eventually(lambda: len(repo.codex.requests) == 2)
    assert list(repo.state.glob("sessions/*/scratch/*/ro/x"))
    process.terminate()
    assert process.wait(60) == 130
    assert not [*repo.tmp.glob("rebuttal-*"), *repo.state.glob("sessions/*/scratch")]
