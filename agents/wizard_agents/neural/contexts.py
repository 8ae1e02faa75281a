"""The conditions under which a network runs."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

from wizard_env import WizardError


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
