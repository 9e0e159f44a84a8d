"""A JSON file of answers from the CLIs, which all hosts and workers share."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from rebuttal.errors import Json
from rebuttal.paths import read_cache, write_private
from rebuttal.store import locks
from rebuttal.text import dig, digest

_KEPT_SECONDS = 3600  # No caller accepts an older answer.


class Entry(NamedTuple):
    at: float  # when the answer came
    answer: Json


class CacheFile:
    def __init__(self, file: Path) -> None:
        self._file = file

    def answers(
        self,
        keys: Collection[str],
        is_fresh: Callable[[Entry], bool],
        ask: Callable[[list[str]], Mapping[str, Json]],
    ) -> dict[str, Json]:
        """An answer for each key. `ask` is given the keys that have no fresh one.

        Callers who arrive together share one `ask`. If it raises, nothing is kept.
        """

        def due(entries: dict[str, Entry]) -> list[str]:
            return [key for key in keys if key not in entries or not is_fresh(entries[key])]

        entries = self.entries()
        if due(entries):
            with self.editing() as entries:
                # Another caller may have asked while we waited for the lock.
                if still_due := due(entries):
                    for key, answer in ask(still_due).items():
                        entries[key] = Entry(time.time(), answer)
        return {key: entries[key].answer for key in keys}

    def entries(self) -> dict[str, Entry]:
        """Isolation rests on some answers, so one that is damaged in any way is left out."""
        sound = {}
        for key, stored in read_cache(self._file).items():
            entry = Entry(dig(stored, float, "at"), dig(stored, dict, "answer"))
            is_recent = 0 <= time.time() - entry.at <= _KEPT_SECONDS
            if is_recent and dig(stored, str, "checksum") == _checksum(entry.answer):
                sound[key] = entry
        return sound

    @contextmanager
    def editing(self) -> Iterator[dict[str, Entry]]:
        """The entries, under the file's lock. They are saved unless the block raises."""
        with locks.holding(self._file.with_suffix(".lock")):
            entries = self.entries()
            yield entries
            stored = {
                key: {"at": entry.at, "answer": entry.answer, "checksum": _checksum(entry.answer)}
                for key, entry in entries.items()
            }
            write_private(self._file, json.dumps(stored))


def _checksum(answer: Json) -> str:
    return digest(json.dumps(answer))
