"""The batcher's own faults, with jobs whose result is their number."""

import threading
from types import SimpleNamespace

import pytest

from tests.support.processes import wait_until
from vantage3d.errors import Overloaded
from vantage3d.inference.batcher import Batcher, BatchLimits


def job(number, shape=(10, 10), group="model"):
    return SimpleNamespace(key=number, shape=shape, group=group)


@pytest.fixture
def busy():
    """A batcher that is held inside a first batch. Negative jobs fail, and so does a batch past `memory`."""
    state = SimpleNamespace(release=threading.Event(), batches=[], memory=100)

    def run(jobs):
        numbers = [one.key for one in jobs]
        state.batches.append(numbers)
        state.release.wait(30)
        if len(jobs) > state.memory:
            raise MemoryError
        if min(numbers) < 0:
            raise ValueError("bad job")
        return numbers

    def finish(futures):
        state.release.set()
        return [future.exception(30) or future.result().result for future in futures]

    batcher = Batcher(run, BatchLimits(tokens=200, padding=30), max_queue=8)
    batcher.submit(job(0))
    wait_until(lambda: state.batches == [[0]])  # which also shows that a lone job runs at once
    state.batcher, state.submit, state.finish = batcher, batcher.submit, finish
    yield state
    state.release.set()
    batcher.close()


def test_jobs_of_different_lengths_share_a_batch_unless_padding_or_model_forbids(busy):
    jobs = [job(1, (10, 10)), job(2, (14, 5)), job(3, (60, 10)), job(4, (6, 12)), job(5, group="other")]
    assert busy.finish([busy.submit(one) for one in jobs]) == [1, 2, 3, 4, 5]
    assert [sorted(batch) for batch in busy.batches[1:]] == [[1, 2, 4], [3], [5]]


def test_a_batch_is_limited_by_its_size_and_an_outsize_job_still_runs(busy):
    busy.finish([busy.submit(job(number, (80, 10))) for number in (1, 2, 3)] + [busy.submit(job(4, (500, 10)))])
    assert busy.batches[1:] == [[1, 2], [3], [4]]


def test_a_bad_job_fails_alone_and_the_loop_goes_on(busy):
    first, bad, last = busy.finish([busy.submit(job(number)) for number in (1, -2, 3)])
    assert (first, type(bad), last) == (1, ValueError, 3)
    assert busy.finish([busy.submit(job(4))]) == [4]


def test_running_out_of_memory_splits_the_batch(busy):
    busy.memory = 2
    assert busy.finish([busy.submit(job(number)) for number in range(1, 8)]) == [1, 2, 3, 4, 5, 6, 7]
    assert len(busy.batches[1]) == 7


def test_identical_jobs_run_once_and_a_job_that_all_callers_left_never_runs(busy):
    running, leaver, stayer, abandoned = (busy.submit(job(number)) for number in (0, 1, 1, 2))
    leaver.cancel()
    abandoned.cancel()
    assert busy.finish([running, stayer]) == [0, 1]
    assert busy.batches == [[0], [1]]


def test_a_full_queue_refuses_until_a_caller_leaves(busy):
    waiting = [busy.submit(job(number)) for number in range(1, 9)]
    with pytest.raises(Overloaded, match="VANTAGE3D_MAX_QUEUE"):
        busy.submit(job(9))
    waiting[0].cancel()
    assert busy.finish([busy.submit(job(9))]) == [9]


def test_a_stuck_worker_is_not_working(busy):
    assert busy.batcher.is_working(patience_s=60)
    assert not busy.batcher.is_working(patience_s=0)


def test_a_plan_holds_every_job_once_and_never_mixes_models():
    jobs = [job(number, (5 + number * 7 % 60, 3 + number % 11), number % 2) for number in range(100)]
    batches = list(BatchLimits(tokens=400, padding=20).plan(jobs))
    assert sorted(index for batch in batches for index in batch) == list(range(100))
    assert all(len({jobs[index].group for index in batch}) == 1 for batch in batches)
    assert len(batches) < 40
