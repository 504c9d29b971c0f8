"""What thermafield raises and warns with."""

import difflib
from collections.abc import Iterable
from pathlib import Path


class InputError(ValueError):
    """A mistake in what the user gave. The command line prints it without a traceback and exits 2."""

    def __init__(self, problem: str, remedy: str = "", file: Path | str | None = None, row: int | None = None) -> None:
        super().__init__(problem, remedy, file, row)
        self.problem, self.remedy, self.file, self.row = problem, remedy, file, row

    def __str__(self) -> str:
        where = ", ".join(part for part in (str(self.file or ""), f"row {self.row}" if self.row else "") if part)
        return f"{where + ': ' if where else ''}{self.problem} {self.remedy}".strip()


class ThermafieldWarning(UserWarning):
    """The result stands, but something about it needs a person's attention."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that suggests the nearest known name, or nothing where none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return f"Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
