"""Limiting the threads of numpy's linear algebra. It is apart from `threads`, which needs torch."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The tests' matrices are small, and BLAS threads cost more than they save."""
    with threadpool_limits(1, user_api="blas"):
        yield
