"""The batcher's own faults, with jobs whose result is their number."""

import os
import sys
import threading
from contextlib import closing
from functools import partial
from types import SimpleNamespace

import pytest

from tests.support.processes import wait_until
from vantage3d.errors import Overloaded
from vantage3d.inference.batching import BatchLimits, run_isolated
from vantage3d.workers.batcher import Batcher


def job(number, weight=1, group="model"):
    return SimpleNamespace(key=number, weight=weight, group=group)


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
        return [future.exception(30) or future.result() for future in futures]

    batcher = Batcher([partial(run_isolated, run)], most_weight=8, max_queue=8)
    batcher.submit([job(0)])
    wait_until(lambda: state.batches == [[0]])  # which also shows that a lone job runs at once
    state.batcher, state.submit, state.finish = batcher, lambda one: batcher.submit([one])[0], finish
    yield state
    state.release.set()
    batcher.close()


def test_a_batch_is_of_one_model_and_limited_by_its_weight_and_an_outsize_job_still_runs(busy):
    jobs = [job(1, 4), job(2, group="other"), job(3, 4), job(4, 4), job(5, 50)]
    assert busy.finish([busy.submit(one) for one in jobs]) == [1, 2, 3, 4, 5]
    assert busy.batches[1:] == [[1, 3], [2], [4], [5]]


def test_jobs_in_bulk_neither_fill_the_queue_nor_keep_a_later_job_waiting(busy):
    bulk = busy.batcher.submit([job(number) for number in range(1, 41)], is_bulk=True)
    assert busy.finish([*bulk, busy.submit(job(41))]) == list(range(1, 42))
    assert busy.batches[1] == [41, 1, 2, 3, 4, 5, 6, 7]


def test_lanes_share_the_waiting_jobs_and_run_at_the_same_time():
    together = threading.Barrier(3, timeout=30)

    def run(jobs):
        together.wait()
        return [len(jobs)] * len(jobs)

    with closing(Batcher([run] * 3, most_weight=100, max_queue=100)) as batcher:
        assert [future.result() for future in batcher.submit([job(number) for number in range(12)])] == [4] * 12


@pytest.mark.skipif(sys.platform != "linux", reason="Linux's scheduler")
def test_a_lane_does_not_preempt_its_callers_whose_own_policy_stays():
    with closing(Batcher([lambda jobs: [os.sched_getscheduler(0)]], most_weight=1, max_queue=1)) as batcher:
        assert batcher.submit([job(1)])[0].result(30) == os.SCHED_BATCH
    assert os.sched_getscheduler(0) == os.SCHED_OTHER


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


def test_inputs_of_different_lengths_share_a_run_unless_its_padding_or_size_forbids():
    limits = BatchLimits(tokens=200, padding=30)
    assert list(map(sorted, limits.plan([(10, 10), (14, 5), (60, 10), (6, 12)]))) == [[0, 1, 3], [2]]
    assert list(map(sorted, limits.plan([(80, 10)] * 3 + [(500, 10)]))) == [[0, 1], [2], [3]]
    assert len(list(limits.plan([(10, 10), (10, 30)]))) == 1 < len(list(limits.plan([(10, 10), (30, 10)])))
    shapes = [(5 + number * 7 % 60, 3 + number % 11) for number in range(100)]
    assert limits.map(lambda some: [-each for each in some], range(100), shapes) == [-each for each in range(100)]
