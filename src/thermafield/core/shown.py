"""How a result shows itself at a prompt and in a notebook."""

import textwrap
from collections.abc import Sequence
from typing import Protocol

_WIDTH = 100


class _Result(Protocol):
    @property
    def notes(self) -> Sequence[str]: ...

    def sentences(self) -> list[str]: ...


class Shown:
    """A result that shows its sentences, its notes and what else it holds. A dataclass needs `repr=False` for it."""

    def __repr__(self: _Result) -> str:
        held = [name for name in dir(self) if not name.startswith("_")]
        lines = [*self.sentences(), *(f"Note: {note}" for note in self.notes), f"Attributes: {', '.join(held)}"]
        wrapped = (textwrap.fill(line, _WIDTH, initial_indent="  ", subsequent_indent="    ") for line in lines)
        return "\n".join([f"<thermafield {type(self).__name__}>", *wrapped])
