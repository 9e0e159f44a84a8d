"""A review from start to summary, in a terminal and through the server."""

import json
import sys
import threading
from types import SimpleNamespace

import pytest

from support.replies import BUG, answer, critique, lasting, objection, opening, proposal, ruling
from support.world import GOOD_CODE, PACKAGE, World, eventually

BLOCKER = objection(evidence=[BUG])


def start(client, **arguments):
    return client.call("debate_start", cwd=client.cwd, diff="worktree", **arguments)


@pytest.mark.real_cli
def test_a_clean_change_takes_one_turn_of_each_side_and_they_run_together(repo):
    both = threading.Barrier(2, timeout=60)

    def once_both_are_asked(step):
        def play(_):
            both.wait()
            return step

        return play

    repo.codex.script(once_both_are_asked(opening(ready=True)))
    repo.claude.script(once_both_are_asked(proposal()))
    result = repo.json("review")
    assert result["exit"] == 0
    assert result["readiness"] == "ready"
    assert result["usage"]["turns"] == 2
    assert result["outcome"] == "consensus"
    assert result["verdict"] == "AGREE"
    assert result["independence"] == "cross_vendor"
    assert result["coverage"] == {"files": 1, "reviewed": 1, "skipped": [], "unread": []}


@pytest.fixture(scope="module")
def not_ready():
    """What the user sees of a review, at Codex's own effort, with a nit and a wordy blocker."""
    if sys.platform != "linux":
        pytest.skip("A world needs Linux.")
    long = {key: f"`{key}` <b> & " * 500 for key in ("claim", "failure", "fix")}
    with World() as world:
        world.plant_bug()
        world.settings(review_reasoning=None)
        world.codex.script(critique("REVISE", objection("A nit.", "minor"), {**BLOCKER, **long}))
        done = world.rebuttal("review", "--quick")
        session = done.stdout.split()[-1]
        shown = {
            form: world.rebuttal("show", session, "--format", form).stdout
            for form in ("json", "text", "md", "html")
        }
        return SimpleNamespace(done=done, shown=shown, listed=world.rebuttal("list").stdout)


@pytest.mark.real_cli
def test_the_answer_comes_first_on_a_short_screen(not_ready):
    lines = not_ready.done.stdout.splitlines()
    assert not_ready.done.returncode == 1
    assert lines[0] == "Not ready: 1 blocker stands."
    assert lines[1] == "Uncommitted work on main: 1 of 1 file read."
    assert lines[3] == "O2 blocker  pages.py:3"
    assert len(lines) < 24


@pytest.mark.real_cli
def test_the_answer_comes_first_in_a_short_summary(not_ready):
    summary = json.loads(not_ready.shown["json"])["summary"]
    assert summary.startswith("Not ready")
    assert len(summary.split("**O1")[0]) < 1200


@pytest.mark.real_cli
@pytest.mark.parametrize("form", ["text", "md", "html"])
def test_a_report_opens_with_the_answer_in_place_of_a_debates_outcome(not_ready, form):
    report = not_ready.shown[form]
    assert report.index("Not ready") < report.index("First reading")
    assert "CONSENSUS" not in report
    assert "SINGLE ROUND" not in report
    assert "disputed" not in report


@pytest.mark.real_cli
def test_the_list_gives_a_reviews_answer(not_ready):
    assert "review   not ready    main: " in not_ready.listed


@pytest.mark.real_cli
def test_the_reviewer_is_named(not_ready):
    assert "Found by codex." in not_ready.done.stdout
    assert "Reviewed by codex (gpt-6.3-astra, low effort)." in not_ready.done.stdout.splitlines()


@pytest.mark.real_cli
def test_a_low_default_effort_gets_advice(not_ready):
    assert "--reasoning high raises it" in not_ready.done.stdout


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
    summary = repo.json("review", "--quick")["summary"]
    assert "The branch topic against main: 1 of 2 files" in summary

    repo.git("update-ref", "refs/remotes/origin/trunk", "main")
    repo.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
    assert "against origin/trunk" in repo.json("review", "--quick")["summary"]

    repo.write("notes.md", "More.")
    assert "against origin/trunk: 2 of 3 files" in repo.json("review", "--quick")["summary"]

    uncommitted = repo.json("review", "worktree", "--quick")["summary"]
    assert "Uncommitted work on topic: 1 of 2 files" in uncommitted
    assert "This leaves out 1 commit that origin/trunk lacks." in uncommitted


def test_a_review_of_an_empty_change_says_so_and_costs_nothing(repo):
    repo.commit()
    done = repo.rebuttal("review")
    assert done.returncode == 0
    assert done.stdout.startswith("Nothing to review.")

    client = repo.connect()
    rechecked = client.call("debate_start", cwd=client.cwd, recheck=True)
    assert "Nothing to review" in rechecked["summary"]

    assert not repo.codex.requests
    assert not repo.json("list")["sessions"]


def test_a_debate_on_an_empty_change_is_refused(repo):
    repo.commit()
    assert repo.rebuttal("debate", "--diff", "worktree").returncode == 2
    assert not repo.codex.requests
    assert not repo.json("list")["sessions"]


def start_with_a_sealed_blocker(repo):
    """Returns the host's client and the session, in which the reviewer will find a blocker."""
    repo.codex.script(opening("SEALED", objections=[BLOCKER]), critique("REVISE"))
    client = repo.connect()
    return client, start(client)["session_id"]


def test_a_first_reading_is_sealed_until_the_host_gives_its_own_findings(repo):
    client, session = start_with_a_sealed_blocker(repo)
    waited = client.call("debate_wait")
    views = [repo.rebuttal("show", session, "--format", form).stdout for form in ("json", "md")]
    assert waited["usage"]["turns"] == 1
    assert '"answered"' in views[0]
    assert "SEALED" not in str([waited, *views])
    assert "page is lost" not in str([waited, *views])

    too_early = client.call("debate_respond", findings=[], answers=[answer("O1")])
    assert "no such objection" in too_early["error"]["message"]

    assert client.call("debate_respond", findings=[])["phase"] == "your_turn"
    assert "SEALED" in repo.rebuttal("show", session, "--format", "json").stdout


def test_a_host_ends_the_review_by_accepting_a_finding_that_it_cannot_withdraw(repo):
    client, session = start_with_a_sealed_blocker(repo)
    assert client.call("debate_respond", findings=[])["phase"] == "your_turn"
    refused = client.call("debate_respond", answers=[answer("O1", "withdraw")])
    assert "only your own" in refused["error"]["message"]

    result = client.call("debate_respond", answers=[answer("O1", "accept")])
    assert result["outcome"] == "consensus"
    assert result["readiness"] == "not_ready"
    assert result["verdict"] == "REVISE"
    assert result["objections"][0]["status"] == "accepted"
    assert len(repo.codex.requests) == 2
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
    assert result["exit"] == 3
    assert result["readiness"] == "incomplete"
    assert len(repo.codex.requests) == 2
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


def test_a_lone_reviewer_has_nobody_to_be_independent_of(repo, vendor):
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
    assert result["outcome"] == "single_round"
    assert result["objections"][0]["raised_by"] == ["proposer"]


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

    # Each part holds one folder whole, and names the files of the others.
    for number, request in enumerate(repo.codex.requests):
        held = [folder for folder in "abc" if f"{folder}_code" in request.prompt]
        assert len(held) == 1, f"request {number}"
        assert f"{held[0]}_tests" in request.prompt, f"request {number}"
        assert all(f"{folder}/code.py" in request.prompt for folder in "abc"), f"request {number}"
    skipped = [{"path": "package-lock.json", "reason": "generated, with no room left"}]
    assert first["coverage"] == {"files": 7, "reviewed": 6, "skipped": skipped, "unread": []}

    repo.write("b/code.py", "b_code = 2\n" + "b_code = 1\n" * 179)
    last = client.call("debate_respond", answers=[answer("O1", "accept")])
    assert (last["readiness"], len(repo.codex.requests)) == ("ready", 4)
    assert "b_tests" in repo.codex.requests[3].everything
    assert "+b_code = 2" in repo.codex.requests[3].prompt


def test_a_change_too_large_for_its_parts_is_incomplete_until_it_is_narrowed(repo):
    large_change(repo)
    repo.codex.script({**critique(), "times": -1})
    done = repo.rebuttal("review", "--quick", "--parts", "2")
    assert done.returncode == 3
    assert done.stdout.startswith("Incomplete: 2 source files went unread.")
    assert "Raise --parts" in done.stdout
    assert "About to spend 2 turns" in done.stderr
    assert all(f"part {number} of 2: codex answered" in done.stderr for number in (1, 2))

    # Narrowed to what fits, the same change passes.
    for narrowing in (["--path", "a", "--path", "b/*.py"], ["--exclude", "tests.py"]):
        result = repo.json("review", "--quick", "--parts", "2", *narrowing)
        assert result["exit"] == 0, narrowing
        reasons = {item["reason"] for item in result["coverage"]["skipped"]}
        assert reasons == {"excluded"}, narrowing

    # Narrowed to nothing, it does not inherit that pass, and costs no turn.
    turns = len(repo.codex.requests)
    for command in (["review"], ["debate", "--diff", "worktree"]):
        nothing = repo.json(*command, "--path", "nowhere")
        assert (nothing["exit"], nothing["readiness"]) == (3, "incomplete"), command
    assert len(repo.codex.requests) == turns
    assert not repo.claude.requests


def test_in_a_terminal_each_part_gets_both_reviews(repo):
    large_change(repo, "ab")
    repo.codex.script({**opening(ready=True), "times": -1})
    repo.claude.script({**proposal(), "times": -1})
    assert repo.json("review")["exit"] == 0
    assert len(repo.codex.requests) == 2
    assert len(repo.claude.requests) == 2


@pytest.mark.parametrize("size", [250_000, 2_100_000])
def test_a_file_too_large_is_unread_and_a_large_binary_is_only_skipped(repo, size):
    repo.write("huge.py", "x = 1\n" * (size // 6))
    repo.write("huge.bin", b"\0\xff" * size)
    repo.codex.script(critique())
    result = repo.json("review", "--quick")
    assert result["exit"] == 3
    assert [item["path"] for item in result["coverage"]["unread"]] == ["huge.py"]
    assert "--exclude" in result["summary"]


@pytest.mark.real_cli
def test_a_crash_neither_repeats_a_finished_first_reading_nor_grants_new_retries(repo):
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
    assert result["error"]["kind"] == "network"
    assert result["usage"]["turns"] == 1
    assert len(repo.claude.requests) == 4


def test_a_version_is_exported_once_and_a_terminated_server_leaves_no_export(repo):
    def exports():
        return (repo.base / "calls").read_text().count(f"--prefix={repo.tmp}/rebuttal-copies-")

    real = (repo.bin / "git").resolve()
    repo.git("add", "-A")
    repo.fake("git", f'echo "$*" >> {repo.base}/calls\nexec {real} "$@"')
    repo.codex.script({**critique("REVISE"), "times": -1})
    client = repo.connect()
    client.debate(diff="staged")
    client.call("debate_respond", proposal="Second.")
    assert exports() == 1

    repo.write("pages.py", GOOD_CODE + "# Staged.\n")
    repo.git("add", "-A")
    client.call("debate_respond", proposal="Third.")
    assert exports() == 2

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
