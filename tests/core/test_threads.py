import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from thermafield.core.errors import no_warnings, warn
from thermafield.core.progress import track
from thermafield.core.threads import Task, results, share_out, side_by_side


@pytest.fixture(autouse=True)
def _no_threads_from_earlier_tests(monkeypatch):
    """Apprise and Dask keep their pools until the process ends, which would make this a program with threads."""
    listed = threading.enumerate
    earlier = set(listed()) - {threading.main_thread()}
    monkeypatch.setattr(threading, "enumerate", lambda: [thread for thread in listed() if thread not in earlier])


def blas_threads():
    return [library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"]


def roll_call(expected):
    """Names the calling thread. Each one's first call waits for the others', however the machine schedules them."""
    meeting, met = threading.Barrier(expected, timeout=30), set()

    def answer():
        if (thread := threading.get_ident()) not in met:
            met.add(thread)
            meeting.wait()
        return thread

    return answer


@pytest.mark.parametrize("allowed", [1, 2])
def test_each_piece_is_done_once_on_no_more_threads_than_numpy_may_use(allowed):
    done = []

    def inner(piece):
        done.append((piece, this_thread()))

    with threadpool_limits(allowed):
        before = blas_threads()
        this_thread = roll_call(min(before, default=1))
        share_out(lambda start: share_out(inner, range(start, start + 5)), range(0, 40, 5))
        assert blas_threads() == before
    assert sorted(piece for piece, _ in done) == list(range(40))
    assert len({thread for _, thread in done}) == min(before, default=1)


@pytest.mark.parametrize("failing", [0, 1])
def test_a_failure_in_any_thread_ends_the_work_and_is_raised(failing):
    done = []

    def work(piece):
        time.sleep(0.001)
        done.append(1 / (piece - failing))

    with threadpool_limits(2), pytest.raises(ZeroDivisionError):
        share_out(work, range(2000))
    assert len(done) < 1000


def test_numpy_is_left_alone_in_a_program_with_threads_of_its_own():
    seen, finished = [], threading.Event()

    def job():
        share_out(lambda _: seen.append(blas_threads()), range(8))

    with threadpool_limits(2), ThreadPoolExecutor(2) as pool:
        before = blas_threads()
        pool.submit(finished.wait, 10)
        job()
        pool.submit(job).result()
        finished.set()
    assert seen == [before] * 16


@pytest.mark.parametrize("allowed", [1, 2])
def test_tasks_give_their_results_and_errors_in_order_and_see_the_callers_context(allowed):
    def work(number):
        thread = this_thread()
        warn("This would fail the test.")
        return sum(results(Task(lambda: number), Task(lambda: 1 // (9 - number) * 0))), thread

    threads = threading.enumerate()
    with threadpool_limits(allowed), no_warnings():
        this_thread = roll_call(expected := min(blas_threads(), default=1))
        with side_by_side():
            numbers, workers = zip(*results(*(Task(partial(work, number)) for number in range(8))), strict=True)
            with pytest.raises(ZeroDivisionError):
                Task(partial(work, 9)).result()
    assert numbers == tuple(range(8))
    assert len(set(workers)) == expected
    assert threading.enumerate() == threads


def test_an_interruption_does_not_wait_for_a_long_task():
    steps = []

    def train():
        for step in track(range(2000), "Training"):
            steps.append(step)
            time.sleep(0.005)

    def interrupted():
        Task(train)
        time.sleep(0.05)
        raise KeyboardInterrupt

    with threadpool_limits(2), pytest.raises(KeyboardInterrupt), side_by_side():
        interrupted()
    assert len(steps) < 2000
