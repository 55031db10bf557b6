"""Where jobs run: in this process, in several, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from functools import partial

from bitrack_ros.core.errors import BitrackError
from bitrack_ros.evaluation.jobs import Job
from bitrack_ros.evaluation.runs import Progress, Run
from bitrack_ros.media.frames import Warn, log_warning

Finished = Iterator[tuple[Job, Callable[[], Run]]]
"""Each job with a call that returns its run, or raises what the run raised."""

_CONNECT_SECONDS = 10


def run_here(jobs: list[Job], progress: Progress | None) -> Finished:
    return ((job, partial(job.run, progress)) for job in jobs)


def run_on(executor: Executor, jobs: list[Job]) -> Finished:
    futures = {executor.submit(job.run): job for job in jobs}
    return ((futures[future], future.result) for future in as_completed(futures))


@contextmanager
def process_pool(count: int) -> Iterator[Executor]:
    """Its workers end with the block, even in the middle of a job."""
    others = set(multiprocessing.active_children())
    # Forking a process in which OpenCV has started threads can hang.
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(count, context, _follow_parent) as pool:
        try:
            yield pool
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise


@contextmanager
def dask_cluster(address: str, warn: Warn = log_warning) -> Iterator[Executor]:
    """Its workers need the same bitrack, and the input at the same paths."""
    try:
        from distributed import Client
    except ImportError:
        raise BitrackError("--scheduler needs Dask: run `pip install distributed`") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BitrackError(f"{address}: cannot reach a Dask scheduler: {error}") from None
    with client:
        if not client.nthreads():
            warn(f"{address}: the scheduler has no workers yet; waiting for one")
        yield client.get_executor(pure=False)


def _follow_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and ends with it even if that is killed."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
