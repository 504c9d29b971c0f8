"""How a result shows itself at a prompt and in a notebook."""

import textwrap
from collections.abc import Sequence
from typing import Protocol

_WIDTH = 100


class _Advice(Protocol):
    @property
    def notes(self) -> Sequence[str]: ...

    def sentences(self) -> list[str]: ...


class Shown:
    """Advice that shows itself as its sentences. A dataclass needs `repr=False` for it."""

    def __repr__(self: _Advice) -> str:
        return shown_as(self, _wrapped(self.sentences()), self.notes)


def shown_as(result: object, body: str, notes: Sequence[str]) -> str:
    """The result's kind, then `body`, its notes, and the names of what else it holds."""
    held = [name for name in dir(result) if not name.startswith("_")]
    end = _wrapped([*(f"Note: {note}" for note in notes), f"Attributes: {', '.join(held)}"])
    return f"<thermafield {type(result).__name__}>\n" + textwrap.indent(f"{body}\n{end}", "  ")


def _wrapped(sentences: Sequence[str]) -> str:
    return "\n".join(textwrap.fill(sentence, _WIDTH, subsequent_indent="  ") for sentence in sentences)
