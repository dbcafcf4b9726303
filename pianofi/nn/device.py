"""Where the networks run."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from pianofi.errors import UsageError


def find_device(name: str) -> torch.device:
    """`auto` is CUDA where there is one, and the CPU otherwise."""
    try:
        device = torch.device(("cuda" if torch.cuda.is_available() else "cpu") if name == "auto" else name)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise UsageError(f"device {name!r} is not available") from error
    return device


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums are ordered differently on more threads, which would make a cover depend on the machine's core count.

    numpy's idle threads also spin, which takes time from a song on the next core.
    """
    from threadpoolctl import threadpool_limits  # not at the top, since training needs only torch and numpy

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(threads)
