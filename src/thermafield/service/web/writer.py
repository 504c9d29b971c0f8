"""From the web server's event loop to the disk, which it must never wait for."""

import asyncio
import threading
from contextlib import suppress
from queue import SimpleQueue

from thermafield.service.houses import Batch, store_together
from thermafield.service.inputs.readings import Receipt


class Writer:
    """Stores batches on a thread of its own. Those that arrive during one commit share the next, and its flush."""

    def __init__(self) -> None:
        self._waiting: SimpleQueue[tuple[Batch, asyncio.Future[Receipt]]] = SimpleQueue()
        threading.Thread(target=self._run, daemon=True).start()

    async def store(self, batch: Batch) -> Receipt:
        """Returns once it is on the disk, or raises `StorageError`."""
        answer: asyncio.Future[Receipt] = asyncio.get_running_loop().create_future()
        self._waiting.put((batch, answer))
        return await answer

    def _run(self) -> None:
        while True:
            self._store_waiting()

    def _store_waiting(self) -> None:
        waiting = [self._waiting.get()]
        waiting += [self._waiting.get() for _ in range(self._waiting.qsize())]
        batches, answers = zip(*waiting, strict=True)
        try:
            outcomes = store_together(batches)
        except Exception as error:
            outcomes = [error for _ in batches]
        with suppress(RuntimeError):  # The loop has closed, so nobody is waiting.
            answers[0].get_loop().call_soon_threadsafe(_settle, answers, outcomes)


def _settle(answers: tuple[asyncio.Future[Receipt], ...], outcomes: list[Receipt | Exception]) -> None:
    for answer, outcome in zip(answers, outcomes, strict=True):
        if answer.cancelled():
            continue
        if isinstance(outcome, Exception):
            answer.set_exception(outcome)
        else:
            answer.set_result(outcome)
