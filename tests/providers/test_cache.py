"""The one cache behind the allowance and Codex's answers about itself."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from rebuttal.providers.cache import CacheFile


@pytest.fixture
def file(tmp_path):
    return tmp_path / "cache.json"


def questions(file, keys, is_fresh=lambda entry: True):
    """The keys that had to be asked about."""
    asked = []

    def ask(due):
        asked.extend(due)
        time.sleep(0.05)  # Long enough for other callers to arrive.
        return {key: {"about": f"all of {key}"} for key in due}

    answers = CacheFile(file).answers(keys, is_fresh, ask)
    assert answers == {key: {"about": f"all of {key}"} for key in keys}
    return asked


def test_only_what_is_missing_or_stale_is_asked(file):
    assert questions(file, ["a"]) == ["a"]
    assert questions(file, ["a", "b"]) == ["b"]
    assert questions(file, ["a"], is_fresh=lambda entry: False) == ["a"]


def test_an_altered_answer_is_asked_again(file):
    questions(file, ["a", "b"])
    file.write_text(file.read_text().replace("all of a", "some of a"))
    assert questions(file, ["a", "b"]) == ["a"]


def test_callers_who_arrive_together_share_one_question(file):
    with ThreadPoolExecutor(8) as pool:
        asked = pool.map(lambda _: questions(file, ["a"]), range(8))
    assert [keys for keys in asked if keys] == [["a"]]


def test_a_question_that_fails_keeps_nothing(file):
    def fail(due):
        raise RuntimeError

    with pytest.raises(RuntimeError):
        CacheFile(file).answers(["a"], lambda entry: True, fail)
    assert questions(file, ["a"]) == ["a"]
