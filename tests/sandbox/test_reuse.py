"""A copy is used again, and yet no script sees what an earlier one did."""

import mmap
import tempfile
from pathlib import Path

import pytest

from rebuttal.sandbox.pristine import Snapshot
from support.sandboxes import outputs

LOOK = """find . "$HOME" "$TMPDIR" -printf '%P %y %m\\n' | sort; ls ..; cat pages.py folder/file"""
WHERE = 'echo "$HOME"'


@pytest.fixture
def project(repo):
    repo.write("folder/file", "kept\n")
    repo.commit()
    return repo


@pytest.mark.real_cli
@pytest.mark.parametrize("sandbox", ["codex", "srt"])
def test_a_copy_is_used_again_without_what_a_script_added(project, sandbox):
    outside = project.write("~/elsewhere/file", "kept")
    litter = 'mkdir -p new/in; touch new/in/a folder/b "$HOME/c" "$TMPDIR/d" ../e; '
    litter += f"ln -s {outside.parent} link; ln -s {outside.parent} new/link"
    look = f"{WHERE}; {LOOK}"
    first, _, last = outputs(project, look, litter, look, in_turn=True, sandbox=sandbox)
    assert last == first
    assert outside.read_text() == "kept"


@pytest.mark.real_cli
def test_no_damage_reaches_the_next_script(project):
    outside = project.write("~/elsewhere/other", "kept")
    damages = [
        'touch -r folder/file "$HOME/t"; echo lost > folder/file; touch -r "$HOME/t" folder/file',
        "rm pages.py",
        "chmod +x pages.py",
        "chmod 500 folder",
        f"rm -r folder; ln -s {outside.parent} folder",
        f'rm -r "$HOME"; ln -s {outside.parent} "$HOME"',
        f"rm ../script; ln -s {outside} ../script",
        "mkdir -p locked/in; chmod 0 locked/in locked",
    ]
    scripts = [script for damage in damages for script in (damage, LOOK)]
    first, *rest = outputs(project, LOOK, *scripts, in_turn=True)
    assert "kept" in first[0]
    assert rest[1::2] == [first] * len(damages)
    assert outside.read_text() == "kept"


@pytest.mark.skipif(not Path("/dev/shm").is_dir(), reason="It needs a tmpfs.")
def test_a_write_that_leaves_no_time_stamp_is_noticed():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as place:
        file = Path(place, "copy/file")
        file.parent.mkdir()
        file.write_text("a")
        snapshot = Snapshot(file.parent)
        assert snapshot.restore()
        with file.open("r+b") as opened, mmap.mmap(opened.fileno(), 1) as memory:
            memory[0] += 1
        assert not snapshot.restore()
