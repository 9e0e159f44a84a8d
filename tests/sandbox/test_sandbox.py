"""What a script cannot do, in both real sandboxes, and what happens when neither can be had."""

import json
import os
import select
import shlex
import shutil
import socket
from pathlib import Path

import pytest

from support.sandboxes import codex_binary, command, install_srt, processes_naming
from support.world import ROOT, eventually, tools_folder

pytestmark = pytest.mark.real_cli


@pytest.fixture(params=["codex", "srt"])
def codex(request, repo):
    """What to pass as Codex's binary. Only one sandbox is installed, so neither stands in."""
    if request.param == "codex":
        return codex_binary()
    install_srt(repo)
    return None


def run(world, *scripts, codex, before=(), **options):
    return json.loads(world.run(*before, *command(scripts, codex, **options), check=True).stdout)


def on_change(world, script, **options):
    rows = run(world, script, **options)
    assert isinstance(rows, list), rows
    return tuple(rows[0][0])


def serving(world, codex):
    code = "import sys; from rebuttal.sandbox import serving; print(serving(sys.argv[1] or None))"
    return world.run("python3", "-c", code, codex or "", cwd=ROOT / "scripts").stdout.strip()


def lingering(world):
    """A script that leaves a detached process, and the text that its command lines hold."""
    mark = f"linger-{world.base.name}"
    child = f"python3 -c 'import os, time; os.fork() or os.setsid(); time.sleep(600)' {mark}"
    return f"mkdir -p locked/in && chmod 0 locked/in && chmod 500 locked; echo up; {child}", mark


def assert_nothing_is_left(world, mark):
    eventually(lambda: not processes_naming(mark), "the scripts to die")
    eventually(lambda: not processes_naming(str(world.tmp)), "the sandboxes to die")
    eventually(lambda: not os.listdir(world.tmp), "the copies to go")


def test_each_script_gets_its_own_copy_of_each_version(repo, codex):
    proof = """python3 - <<'END'
import pages, sys
print(pages.__file__); print("got", pages.last_page(11, 10), file=sys.stderr)
sys.exit(0 if pages.last_page(11, 10) == 2 else 20)
END"""
    rows = run(repo, "rm pages.py", proof, "no-such-program 2>/dev/null", codex=codex)
    removal, reproduction, missing_program = rows
    assert [status for status, _ in removal] == [0, 0]
    assert [status for status, _ in reproduction] == [20, 0]
    assert [status for status, _ in missing_program] == [127, 127]

    _, output_on_change = reproduction[0]
    assert sorted(output_on_change.splitlines()) == ["./pages.py", "got 1"]
    assert serving(repo, codex) == ("codex sandbox" if codex else "srt")
    assert not os.listdir(repo.tmp)


def test_a_script_writes_only_in_its_copy(repo, codex):
    library = repo.write("node_modules/library/index.js", "kept")
    (repo.project / "out").symlink_to(repo.home)
    before = sorted(repo.base.rglob("*")), repo.git("diff")
    places = [repo.project, repo.home, repo.tmp, "out", "node_modules/library", "../../.."]
    script = "".join(f"echo x > {place}/new\n" for place in places) + (
        f"echo x >> {repo.project}/pages.py; echo x >> node_modules/library/index.js\n"
        f"ln {library} hard && echo x >> hard\n"
        'echo x > new && echo x > "$HOME/new" && mktemp'
    )
    assert on_change(repo, script, codex=codex)[0] == 0
    assert (sorted(repo.base.rglob("*")), repo.git("diff")) == before
    assert library.read_text() == "kept"


@pytest.mark.parametrize("crowd", [0, 100], ids=["in place", "mirrored"])
def test_a_script_reads_no_credential(repo, codex, crowd):
    repo.write(".gitignore", ".env\nprivate/\nnode_modules/\n")
    repo.write("node_modules/library/cacert.pem", "public\n")
    for number in range(crowd):
        repo.write(f"file{number}", "x")
    names = [".env", "private/notes", "node_modules/library/.npmrc", "node_modules/paid/index.js"]
    names += [".git/token", "~/.ssh/id_rsa", "~/.netrc", "~/[id]/notes", "~/odd \"é\" 'name'"]
    files = [repo.write(name, "SECRET\n") for name in names]
    many = [repo.write(f"~/papers/{number}/notes", "SECRET\n") for number in range(300)]
    links = {"a": ".env", "b": repo.home / ".netrc", "c": repo.write("~/my.key", "SECRET\n")}
    for name, target in links.items():
        (repo.project / name).symlink_to(target)
    denied = [repo.home / ".ssh", repo.home / "[id]", files[3].parent, *files[5:7], files[8], *many]
    script = shlex.join(["cat", *map(str, [*files, many[7], *links, *names[:5]])])
    script += "; cat node_modules/library/cacert.pem"
    _, output = on_change(repo, script, codex=codex, denied=[*denied, repo.project])
    assert "public" in output
    assert "SECRET" not in output


def test_a_script_sees_no_secret_variable(repo, codex):
    repo.env["ANY_NAME"] = "made-up-secret"
    _, output = on_change(repo, "env; cat /proc/[0-9]*/environ", codex=codex)
    assert "HOME=" in output
    assert "made-up" not in output


def test_a_run_reads_no_other_version_and_no_other_copy(repo, codex):
    look = f"sleep 2; cat pages.py {repo.project}/pages.py ../../../*/*/*/pages.py"
    for row in run(repo, look, look, codex=codex):
        for (_, output), other in zip(row, ("(total + size - 1) //", "return total //")):
            # The glob may find the run's own copy.
            assert 1 <= output.count("def last_page") <= 2, f"the run that must not see {other!r}"
            assert other not in output, f"the run that must not see {other!r}"


def test_a_script_reaches_its_own_server_and_none_outside(repo, codex):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as unix:
        unix.bind(str(repo.base / "s"))
        unix.listen()
        script = f"""python3 - <<'END'
import socket
own = socket.create_server(("127.0.0.1", 0))
for place in own.getsockname(), {tcp.getsockname()}, {unix.getsockname()!r}:
    try:
        socket.socket(socket.AF_UNIX if type(place) is str else socket.AF_INET).connect(place)
        print("reached")
    except OSError:
        print("refused")
END"""
        assert on_change(repo, script, codex=codex) == (0, "reached\nrefused\nrefused\n")
        assert select.select([tcp, unix], [], [], 0)[0] == []


def test_a_script_ends_at_its_deadline(repo, codex):
    script, mark = lingering(repo)
    stopped = on_change(repo, f"trap '' TERM; {script}", codex=codex, seconds=3)
    assert stopped == (None, "up\n[Stopped at the deadline of 3 s.]")
    assert_nothing_is_left(repo, mark)


def test_output_is_bounded(repo, codex):
    long = "echo first; python3 -c 'print(\"é\" * 90000)'; printf '\\377last'; exit 20"
    flood = "python3 -c 'while 1: print(\"x\" * 999)'"
    (cut, _), (flooded, _) = run(repo, long, flood, codex=codex)

    status, output = cut
    assert status == 20
    assert output.startswith("first\n")
    assert output.endswith("\ufffdlast")
    assert "characters cut" in output
    assert len(output) < 20_200

    status, output = flooded
    assert status is None
    assert output.endswith("[Stopped: it printed more than 8,000,000 bytes.]")
    assert len(output) < 20_200


def test_a_script_that_signals_its_group_does_not_pass(repo, codex):
    assert on_change(repo, "kill -TERM 0; sleep 5", codex=codex)[0] not in (0, 20)


@pytest.mark.parametrize("ending", ["crash", "cancel"])
def test_nothing_is_left_when_runs_are_cut_short(repo, codex, ending):
    script, mark = lingering(repo)
    with repo.start(*command([script] * 3, codex, seconds=600)) as driver:
        eventually(lambda: len(processes_naming(mark)) >= 4, "the scripts to start")
        if ending == "crash":
            driver.kill()
        else:
            (repo.base / "cancel").touch()
            runs = [run for row in json.loads(driver.communicate()[0]) for run in row]
            assert [(status, text[-12:]) for status, text in runs] == [(None, "[Cancelled.]")] * 6
    assert_nothing_is_left(repo, mark)


def test_a_temporary_folder_may_be_long_and_inside_the_project(repo, codex):
    repo.write(".gitignore", "scratch*")
    repo.env["TMPDIR"] = str(repo.write(f"scratch {'x' * 100}/other", "SECRET").parent)
    script = f"ls; cat '{repo.env['TMPDIR']}/other' 2>/dev/null"
    assert on_change(repo, script, codex=codex)[1] == "pages.py\n"


def test_codex_may_be_a_wrapper_with_a_banner(repo):
    repo.fake("codex", f'echo Welcome; echo Notice >&2; {codex_binary()} "$@"; echo Goodbye')
    assert on_change(repo, "echo hi; exit 20", codex=repo.bin / "codex") == (20, "hi\n")


def test_codex_may_lie_in_a_denied_folder(repo):
    login = repo.write("~/.codex/auth.json", "SECRET")
    package = repo.home / ".codex/packages/current"
    shutil.copytree(codex_binary().parent.parent, package, copy_function=os.link)
    options = {"codex": package / "bin/codex", "denied": [login.parent]}
    assert on_change(repo, f"cat {login} 2>/dev/null; echo ran", **options) == (0, "ran\n")


def test_without_a_sandbox_nothing_runs(repo):
    assert "Install Codex" in run(repo, f"touch {repo.home}/ran", codex=None)
    repo.fake("codex", "echo 'bwrap: No permissions to create a new namespace' >&2; exit 1")
    reason = run(repo, f"touch {repo.home}/ran", codex=repo.bin / "codex")
    assert "No permissions to create a new namespace" in reason
    assert "user namespaces" in reason
    assert not (repo.home / "ran").exists()
    install_srt(repo)
    assert serving(repo, repo.bin / "codex") == "srt"


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        ('s/="deny"/="read"/g', "could read"),
        ('s|":root"="read"|&,"@TMP@"="write"|', "could write outside"),
        ("s/enabled=false/enabled=true/; s/network_proxy=true/network_proxy=false/", "could reach"),
    ],
)
def test_the_canary_finds_an_open_sandbox(repo, edit, fault):
    edit = edit.replace('"@TMP@"="write"', f'"{repo.tmp}"="write","/tmp"="write"')
    loop = f"""for word; do shift; set -- "$@" "$(printf %s "$word" | sed '{edit}')"; done"""
    repo.fake("codex", f'{loop}; exec {codex_binary()} "$@"')
    assert fault in run(repo, "true", codex=repo.bin / "codex")


def in_namespace(setup):
    """Words that start a command in a private mount namespace, after `setup` has run there."""
    script = f'set -e; mount={shutil.which("mount")}; {setup}; exec "$@"'
    return shutil.which("unshare"), "-m" if os.geteuid() == 0 else "-rm", "sh", "-c", script, "-"


@pytest.mark.parametrize(
    ("name", "policy", "is_refused"),
    [
        ("managed_config", 'default_permissions = ":danger-full-access"', True),
        ("managed_config", 'default_permissions = ":workspace"', True),
        ("managed_config", 'sandbox_mode = "danger-full-access"', False),
        ("managed_config", "features.network_proxy = false", False),
        ("requirements", "features.network_proxy = false", False),
        ("requirements", 'allowed_permission_profiles = {":workspace" = true}', False),
    ],
)
def test_a_managed_policy_opens_nothing(repo, name, policy, is_refused):
    etc = repo.write(f"~/etc/codex/{name}.toml", policy).parent.parent
    secret = repo.write("~/.netrc", "SECRET")
    before = in_namespace(f"$mount --bind {etc} /etc")
    with socket.create_server(("127.0.0.1", 0)) as tcp:
        connect = f"import socket; socket.create_connection({tcp.getsockname()})"
        script = f'cat {secret}; touch {repo.home}/ran; python3 -c "{connect}"; exit 20'
        result = run(repo, script, codex=codex_binary(), denied=[secret], before=before)
        assert select.select([tcp], [], [], 0)[0] == []
    if is_refused:
        assert "managed policy" in result
    else:
        status_on_change, _ = result[0][0]
        assert status_on_change == 20
    assert "SECRET" not in str(result)
    assert not (repo.home / "ran").exists()


def test_a_script_cannot_use_hosts_that_the_machine_allows_codex(repo):
    policy = '[features.network_proxy]\nallow_local_binding = true\ndomains."127.0.0.1" = "allow"'
    etc = repo.write("~/etc/codex/config.toml", policy).parent.parent
    with socket.create_server(("127.0.0.1", 0)) as tcp:
        # The sandbox has its own list of sockets, so any listener there is Codex's proxy.
        fetch = f"urlopen('http://127.0.0.1:{tcp.getsockname()[1]}', timeout=2)"
        script = f"""for port in $(grep ' 0A ' /proc/net/tcp | cut -d: -f3 | cut -c1-4); do
http_proxy=http://127.0.0.1:$((0x$port)) python3 -c "from urllib.request import *; {fetch}"
done; exit 20"""
        before = in_namespace(f"$mount --bind {etc} /etc")
        assert on_change(repo, script, codex=codex_binary(), before=before)[0] == 20
        assert select.select([tcp], [], [], 0)[0] == []


def test_srt_does_not_keep_its_own_writable_folder(repo):
    install_srt(repo)
    shared = repo.write("~/tmp/claude/kept", "").parent
    # The new /tmp would hide a checkout or tools that lie in the old one, so they come along.
    setup = []
    for folder in (tools_folder().resolve(), ROOT):
        if folder.is_relative_to("/tmp"):
            place = shared.parent / folder.relative_to("/tmp")
            place.mkdir(parents=True, exist_ok=True)
            setup.append(f"$mount --bind {shlex.join([str(folder), str(place)])}")
    before = in_namespace("; ".join([*setup, f"$mount --rbind {shared.parent} /tmp"]))
    assert on_change(repo, "touch /tmp/claude/new; echo ran", codex=None, before=before)[0] == 0
    assert os.listdir(shared) == ["kept"]


def test_a_script_reads_nothing_of_another_review(repo, codex):
    export = repo.tmp / f"rebuttal-copies-{os.getuid()}" / "rebuttal-export"
    export.mkdir(parents=True)
    (export / "pages.py").write_text("OTHER")
    signal = repo.base / "later-review-runs"
    code = "import os, sys, time\nwhile not os.path.exists(sys.argv[1]): time.sleep(0.1)"
    wait = shlex.join(["python3", "-c", code, str(signal)])
    look = f"{wait}; cat $(cat {signal}) {export}/pages.py; echo looked"

    with repo.start(*command([look], codex)) as earlier:
        eventually(lambda: len(processes_naming(f"\0{signal}\0")) >= 2, "the first review")
        mark = f"second-{repo.base.name}"
        script = f"echo OTHER > note; python3 -c 'import time; time.sleep(600)' {mark} $PWD/note"
        with repo.start(*command([script], codex)) as later:
            line, *_ = eventually(lambda: processes_naming(mark), "the second review")
            note = Path(line.decode().split("\0")[-2])
            assert note.read_text() == "OTHER\n"
            repo.write("~/signal", str(note)).rename(signal)
            printed = earlier.communicate()[0]
            later.kill()
    assert "looked" in printed
    assert "OTHER" not in printed

    shutil.rmtree(export)
    eventually(lambda: not list(export.parent.glob("*")), "the killed review's copies to go")
    shutil.rmtree(export.parent, ignore_errors=True)
    assert_nothing_is_left(repo, mark)


def test_the_folder_for_copies_must_be_the_users_own(repo):
    (repo.tmp / f"rebuttal-copies-{os.getuid()}").symlink_to(repo.home)
    assert "is not your own folder" in run(repo, "true", codex=codex_binary())


def test_on_macos_no_denied_folder_lies_above_the_copy(repo):
    """Seatbelt would not let a script enter its copy, so this Codex refuses such a profile."""
    seatbelt = repo.write(
        "~/seatbelt.py",
        """import re, sys
rules = re.findall(r'"(/[^"]*)"="(deny|write)"', " ".join(sys.argv))
(copy,) = (path for path, access in rules if access == "write")
if any(copy.startswith(path + "/") for path, access in rules if access == "deny"):
    sys.exit("cd: Operation not permitted")
""",
    )
    repo.fake("codex", f'python3 {seatbelt} "$@" && exec {codex_binary()} "$@"')
    assert "Operation not permitted" in run(repo, "true", codex=repo.bin / "codex")
    look = f"sleep 1; cat pages.py {repo.project}/pages.py {repo.tmp}/*/*/*/*/*/pages.py"
    (row,) = run(repo, look, codex=repo.bin / "codex", platform="darwin")
    assert [output.count("def last_page") for _, output in row] == [1, 1]
    assert not os.listdir(repo.tmp)


def test_a_refused_write_in_tmp_puts_the_run_in_doubt(repo, codex):
    file = f"/tmp/{repo.base.name}.txt"
    scripts = [f"echo bug > {file}; grep bug {file} && exit 20; exit 0", "echo /tmp/ > $TMPDIR/out"]
    (refused, _), (written, _) = run(repo, *scripts, codex=codex, doubts=True)
    assert (refused[0], "$TMPDIR" in refused[2]) == (0, True)
    assert written == [0, "", ""]
    assert not os.path.exists(file)


def test_go_is_told_not_to_look_for_a_repository(repo):
    assert on_change(repo, "echo $GOFLAGS", codex=codex_binary()) == (0, "-buildvcs=false\n")
