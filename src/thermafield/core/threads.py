"""Array work on several cores.

NumPy's own threads speed up its matrix products but not the passes between them, and after each product they keep
their cores busy for about 0.1 s. So work that mixes the two is faster on threads of our own, with NumPy's at rest.
That includes a fit, whose last product would otherwise slow the grid that follows. `benchmarks/threads.py` shows the
gain. The limit is the whole process's, so only the main thread sets it, for the length of one call.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from itertools import chain, islice
from typing import Any, Generic, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from thermafield.core.arrays import Floats, blocks
from thermafield.core.progress import ended_at_exit

Piece = TypeVar("Piece")
Result = TypeVar("Result")

_MOST_THREADS = 4
"""More would mostly wait for the interpreter's lock."""
_FEWEST_PIECES = 4
_PRODUCT_ROWS, _PRODUCT_ELEMENTS = 128, 1_000_000
"""The least that is worth a matrix product of its own."""

_free_threads: ContextVar[int | None] = ContextVar("free_threads", default=None)
"""How many threads `share_out` may use; None outside `own_threads`."""
_helpers: ContextVar[tuple[ThreadPoolExecutor, list["Task[Any]"]] | None] = ContextVar("helpers", default=None)
"""Inside `side_by_side`, the spare threads and the tasks that nobody has started."""


@contextmanager
def own_threads() -> Iterator[None]:
    """Inside, matrix products use one thread, and `share_out` may use as many as they had.

    In a program that has threads of its own, NumPy is left as it is, and `share_out` uses only the caller's thread.
    """
    if _free_threads.get() is not None or not _alone():
        yield
        return
    allowed = min((library["num_threads"] for library in _blas().info()), default=1)
    with _blas().limit(limits=1), _threads_free(allowed):
        yield


@contextmanager
def side_by_side() -> Iterator[None]:
    """Inside, each `Task` may run on a thread that `own_threads` leaves free. None is still running afterwards."""
    with own_threads():
        spare = min(_free_threads.get() or 1, _MOST_THREADS) - 1
        if _helpers.get() or not spare:
            yield
            return
        token = _helpers.set((pool := ThreadPoolExecutor(spare), []))
        try:
            with ended_at_exit():
                yield
        finally:
            _helpers.reset(token)
            pool.shutdown(cancel_futures=True)


class Task(Generic[Result]):
    """Work that another thread starts, if one is free before its result is asked for."""

    def __init__(self, work: Callable[[], Result]) -> None:
        self._work, self._taken, self._outcome = work, threading.Lock(), Future[Result]()
        self._context = copy_context()
        pool, self._waiting = _helpers.get() or (None, [])
        self._waiting.append(self)
        if pool:
            self._context.run(_free_threads.set, 1)
            pool.submit(self._run)

    def result(self) -> Result:
        """Does the work, or else other tasks until it is done."""
        self._run()
        for other in self._waiting[::-1]:
            if not self._outcome.done():
                other._run()
        return self._outcome.result()

    def _run(self) -> None:
        if self._taken.acquire(blocking=False):
            self._waiting.remove(self)
            try:
                self._outcome.set_result(self._context.run(self._work))
            except BaseException as error:
                self._outcome.set_exception(error)
                if not isinstance(error, Exception):  # Ctrl+C must not wait until this task is asked for.
                    raise


def results(*tasks: Task[Result]) -> list[Result]:
    return [task.result() for task in tasks]


def share_out(work: Callable[[Piece], object], pieces: Iterable[Piece], most_threads: int = _MOST_THREADS) -> None:
    """Does the work on each piece, in any order. The pieces are made one at a time, as they are needed."""
    pieces = iter(pieces)
    first = list(islice(pieces, _FEWEST_PIECES))
    if len(first) < _FEWEST_PIECES:
        for piece in first:
            work(piece)
        return
    with own_threads():
        threads = min(_free_threads.get() or 1, most_threads)
        with _threads_free(1):
            _take_turns(work, chain(first, pieces), threads)


def product(frames: Floats, weights: Floats) -> Floats:
    """`frames @ weights`, by `share_out`."""
    result = np.empty((len(frames), weights.shape[1]), np.result_type(frames, weights))
    pieces = blocks(len(frames), 1, max(_PRODUCT_ROWS, _PRODUCT_ELEMENTS // max(weights.shape[1], 1)))
    share_out(lambda rows: np.matmul(frames[rows], weights, out=result[rows]), pieces, most_threads=len(pieces))
    return result


def _alone() -> bool:
    """Whether this is the main thread, and the rest are daemons, as those of Jupyter, Zarr and tqdm are."""
    main = threading.main_thread()
    return threading.current_thread() is main and all(other is main or other.daemon for other in threading.enumerate())


def _take_turns(work: Callable[[Piece], object], pieces: Iterator[Piece], threads: int) -> None:
    taking, ended = threading.Lock(), threading.Event()

    def keep_working() -> None:
        try:
            while not ended.is_set():
                with taking:
                    taken = list(islice(pieces, 1))
                if not taken:
                    return
                work(taken[0])
        finally:
            ended.set()

    with ThreadPoolExecutor(threads) as pool:
        others = [pool.submit(keep_working) for _ in range(threads - 1)]
        keep_working()
    for other in others:
        other.result()


@contextmanager
def _threads_free(count: int) -> Iterator[None]:
    token = _free_threads.set(count)
    try:
        yield
    finally:
        _free_threads.reset(token)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
