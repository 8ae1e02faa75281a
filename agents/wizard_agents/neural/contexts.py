"""The conditions under which a network runs."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

from wizard_env import WizardError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # the numbers of two of glibc's settings
_LARGE_BLOCK = 32 << 20  # Glibc raises its own thresholds up to this and twice this.


@contextmanager
def one_thread() -> Iterator[None]:
    """Runs torch on one thread, because sums round differently on different numbers of them."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def freed_memory_kept() -> Iterator[None]:
    """Lets the process keep the memory that it frees, until the block ends.

    Glibc would return a gradient step's tensors to the system, which clears them page by page for
    the next step. That takes a tenth of the time of training.
    """
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_THRESHOLD, _LARGE_BLOCK)
    libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
    try:
        yield
    finally:
        libc.mallopt(_M_TRIM_THRESHOLD, 2 * _LARGE_BLOCK)
        libc.malloc_trim(0)


@contextmanager
def eval_mode(network: nn.Module) -> Iterator[None]:
    """Turns dropout off and freezes batch norm, and afterwards gives each module its mode back."""
    training = [module for module in network.modules() if module.training]
    if training:
        network.eval()
    try:
        yield
    finally:
        for module in training:
            module.training = True


@contextmanager
def explain_out_of_memory(doing: str, advice: str) -> Iterator[None]:
    """Turns a failed allocation into a `WizardError`."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # Only GPUs have an error class for it. On the CPU, torch raises a plain RuntimeError.
        on_cpu = "DefaultCPUAllocator" in str(error) or "bad_alloc" in str(error)
        if on_cpu or isinstance(error, MemoryError | torch.OutOfMemoryError):
            raise WizardError(f"out of memory while {doing}; {advice}") from error
        raise
