"""Limiting the threads of numpy's linear algebra (BLAS). Unlike `threads`, this module does not load torch."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Run BLAS on one thread. On small matrices, more threads cost more than they save."""
    with threadpool_limits(1, user_api="blas"):
        yield
