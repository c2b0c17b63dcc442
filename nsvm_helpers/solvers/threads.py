"""Independent pieces of one fit on several threads. Each has its own random numbers and outputs."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController

_LOCK = Lock()
_LIMITS: list[Any] = []  # one for each fit that is running. The first knows BLAS's own setting.


@contextmanager
def libraries_on_one_thread() -> Iterator[None]:
    """Threads within BLAS would add in another order, and training amplifies the difference.

    BLAS's limit is the whole process's, so only the last fit to end lifts it. OpenMP's is this
    thread's.
    """
    controller = ThreadpoolController()  # a new one sees the libraries imported since the last
    blas = controller.select(user_api="blas")
    with _LOCK:
        _take_control(blas)
        _LIMITS.append(blas.limit(limits=1))
    try:
        with controller.select(user_api="openmp").limit(limits=1):
            yield
    finally:
        with _LOCK:
            limit = _LIMITS.pop()
            if not _LIMITS:
                _take_control(blas)
                limit.restore_original_limits()


def _take_control(blas: ThreadpoolController) -> None:
    """threadpoolctl 3.8 ignores every thread but the first that set a limit on OpenBLAS."""
    for library in blas.lib_controllers:
        if hasattr(library, "clear_controlling_thread"):
            library.clear_controlling_thread(force=True)


class Threads:
    """``threads(function, items)`` is a list of results. A long function calls ``tick`` often."""

    def __init__(self, count: int, progress: Callable[[], object]) -> None:
        self.count = count
        self.progress = progress
        self.stopped = False
        self._libraries = ThreadpoolController() if count > 1 else None

    def __call__(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        if self._libraries is None:
            return [function(item) for item in items]
        limit = partial(self._libraries.limit, limits=1)  # some limits hold for one thread alone
        with ThreadPoolExecutor(self.count, initializer=limit) as pool:
            try:
                # The context carries scikit-learn's and NumPy's settings into each thread.
                jobs = [pool.submit(copy_context().run, function, item) for item in items]
                waiting = set(jobs)
                while waiting:  # in short waits, since not every system lets Ctrl-C end a long one
                    done, waiting = wait(waiting, 0.2, FIRST_EXCEPTION)
                    for job in done:
                        job.result()  # raises what the job raised
                return [job.result() for job in jobs]
            except BaseException:  # Ctrl-C reaches only this thread
                self.stopped = True
                pool.shutdown(cancel_futures=True)
                raise

    def tick(self) -> None:
        if self.stopped:
            raise InterruptedError("Another part of the fit has stopped.")
        self.progress()
