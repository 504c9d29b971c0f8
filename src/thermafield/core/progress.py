"""Progress of long jobs. The library only announces it; the command line decides how it is shown."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Advance = Callable[[float], None]
Display = Callable[[str, float], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("progress_display", default=None)


@contextmanager
def shown_by(display: Display | None) -> Iterator[None]:
    """Send the progress of everything inside to `display`; None hides it."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def task(description: str, total: float) -> AbstractContextManager[Advance]:
    """A job of `total` steps. Call the value with the number of steps just done."""
    display = _display.get()
    return display(description, total) if display else nullcontext(lambda _: None)


def track(items: Sequence[Item], description: str) -> Iterator[Item]:
    with task(description, len(items)) as advance:
        for item in items:
            yield item
            advance(1)
