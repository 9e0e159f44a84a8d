"""The result of a check: a script that passes when something is right."""

from typing import Literal, NamedTuple, Optional

from rebuttal.model.findings import Check, Run

CheckStatus = Literal["proved", "holds", "regressed", "failing", "not_run"]
_COULD_NOT_START = (126, 127)  # a shell's statuses for a command that it cannot run or find


class CheckResult(NamedTuple):
    check: Check
    status: CheckStatus
    tree: str = ""  # the version that it ran on
    change: Optional[Run] = None
    base: Optional[Run] = None
    reason: str = ""  # why it was not run, or what else to know about its runs

    @property
    def passes(self) -> bool:
        return self.status == "proved" or self.status == "holds"

    @property
    def is_unmet(self) -> bool:
        """Whether a person asked for it and it fails. A reviewer's own may just be wrong."""
        return self.status == "failing" and self.check.source != "reviewer"

    @property
    def ran_to_its_end(self) -> bool:
        return bool(self.change and self.change.exit not in (None, *_COULD_NOT_START))
