"""The sections of one round's material, kept within a budget."""

from __future__ import annotations

from rebuttal.errors import Json
from rebuttal.privacy import masking
from rebuttal.text import clip, plural, some

OVER_BUDGET = "over the context budget"
WITHHELD = "withheld as a credential file or hidden path"
_TAG_CHARS = 40
_WORTH_SHOWING = 1000  # the shortest piece of a file


class Bundle:
    """What fits, and the names of what does not. A tenth of the budget is kept for those."""

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self._room = budget - budget // 10
        self._sections: list[Json] = []
        self._left_out: dict[str, list[str]] = {}
        self._first_too_long: tuple[str, str, str] | None = None

    def add(self, kind: str, name: str, masked_text: str) -> bool:
        cost = len(masked_text) + len(name) + _TAG_CHARS
        if cost > self._room:
            self._first_too_long = self._first_too_long or (kind, name, masked_text)
            self.skip(name, OVER_BUDGET)
            return False
        self._room -= cost
        self._sections.append({"kind": kind, "name": name, "text": masked_text})
        return True

    def skip(self, name: str, reason: str) -> None:
        self._left_out.setdefault(reason, []).append(name)

    def has_no_use_for(self, chars: int) -> bool:
        """Whether a text this long need not even be read."""
        return bool(self._first_too_long) and chars + _TAG_CHARS > self._room

    def finish(self) -> Json:
        # Whole files went first, so that one huge file could not crowd out the rest.
        if self._first_too_long and self._room > _WORTH_SHOWING:
            kind, name, text = self._first_too_long
            self._left_out[OVER_BUDGET].remove(name)
            self.skip(name, f"its end, {OVER_BUDGET}")
            self.add(kind, name, clip(text, self._room - len(name) - _TAG_CHARS))
        notes = [
            f"Left out {plural(len(names), 'file')} ({reason}): {some(names, 500)}"
            for reason, names in sorted(self._left_out.items(), key=lambda item: len(item[1]))
            if names
        ]
        listing = clip("\n".join(notes), self.budget // 10 - _TAG_CHARS)
        sections = self._sections + [{"kind": "left_out", "name": "", "text": listing}] * bool(
            notes
        )
        if masked := [s["name"] for s in self._sections if masking.MASK in s["text"]]:
            notes.append(f"Secrets were masked in: {some(masked)}")
        return {"sections": sections, "warnings": notes}
