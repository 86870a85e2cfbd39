import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from greedy_tokenizer.support.threads import thread_count, work_in_order


def test_thread_count_obeys_the_environment(monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0, 2, 5}, raising=False)
    monkeypatch.delenv("RAYON_NUM_THREADS", raising=False)
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "true")
    assert thread_count() == 3
    monkeypatch.setenv("RAYON_NUM_THREADS", "2")
    assert thread_count() == 2
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "False")
    assert thread_count() == 1


def test_results_come_in_order_though_a_later_job_ends_first():
    second_is_done, collected = threading.Event(), []

    def work(job):
        if job == 1:
            assert second_is_done.wait(60)
        if job == 2:
            second_is_done.set()
        return -job

    work_in_order(range(1, 50), work, lambda *pair: collected.append(pair), threads=2)
    assert collected == [(job, -job) for job in range(1, 50)]


def test_with_an_executor_the_caller_only_collects():
    jobs, collected = itertools.count(1), []

    def collect(job, worker):
        assert worker is not threading.current_thread()
        collected.append(job)
        if job == 20:
            raise KeyboardInterrupt

    with ThreadPoolExecutor(2) as pool, pytest.raises(KeyboardInterrupt):
        work_in_order(jobs, lambda _: threading.current_thread(), collect, 2, pool.submit)
    assert collected == list(range(1, 21))
    assert next(jobs) < 30


@pytest.mark.parametrize("threads", [1, 3])
def test_the_first_fault_is_raised_and_ends_the_work(threads):
    jobs, collected = itertools.count(1), []

    def work(job):
        if job >= 5:
            raise ValueError(f"job {job}")

    with pytest.raises(ValueError, match=r"^job 5$"):
        work_in_order(jobs, work, lambda job, _: collected.append(job), threads)
    assert collected == [1, 2, 3, 4]
    assert next(jobs) < 30  # results that wait take memory


@pytest.mark.parametrize("threads", [1, 3])
def test_a_fault_in_making_the_jobs_is_raised(threads):
    def jobs():
        yield from range(1, 20)
        raise OSError("unreadable")

    with pytest.raises(OSError, match="unreadable"):
        work_in_order(jobs(), str, lambda *_: None, threads)
