"""What running a network needs around it: its mode, its memory, and transfers to a GPU and back."""

import ctypes
import platform
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from wizard_env import WizardError
from wizard_env.support.arrays import Array

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # the numbers of two of glibc's settings
_LARGE_BLOCK = 32 << 20  # Glibc raises its own thresholds up to this and twice this.
_ALIGNMENT = 256  # in bytes; it suits every number type and the GPU's own kernels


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


def send(arrays: Sequence[Array], device: torch.device) -> list[Tensor]:
    """The arrays as tensors on `device`, without a wait. On the CPU they share their memory."""
    tensors = [torch.from_numpy(array) for array in arrays]
    if device.type == "cpu":
        return tensors
    # They travel in one buffer, because each transfer has a cost of its own.
    packing = Packing.of(tensors)
    # Only pinned memory can be copied in the background.
    buffer = torch.empty(packing.size, dtype=torch.uint8, pin_memory=device.type == "cuda")
    packing.fill(buffer, tensors)
    return packing.parts(buffer.to(device, non_blocking=True))


class Packing(NamedTuple):
    """Where some tensors lie in a buffer of bytes."""

    places: list[tuple[slice, torch.dtype, torch.Size]]
    size: int

    @classmethod
    def of(cls, tensors: Sequence[Tensor]) -> Self:
        *starts, size = accumulate((t.nbytes + -t.nbytes % _ALIGNMENT for t in tensors), initial=0)
        pairs = zip(starts, tensors, strict=True)
        return cls([(slice(at, at + t.nbytes), t.dtype, t.shape) for at, t in pairs], size)

    def parts(self, buffer: Tensor) -> list[Tensor]:
        """The tensors, as views of `buffer`."""
        return [buffer[place].view(dtype).view(shape) for place, dtype, shape in self.places]

    def fill(self, buffer: Tensor, tensors: Sequence[Tensor]) -> None:
        for part, tensor in zip(self.parts(buffer), tensors, strict=True):
            part.copy_(tensor)


def fetch(tensor: Tensor) -> Callable[[], Array]:
    """Starts to bring a tensor to the CPU. The function that is returned waits for it."""
    if tensor.is_cpu:
        return tensor.numpy
    arriving, arrived = tensor.to("cpu", non_blocking=True), torch.cuda.Event()
    arrived.record(torch.cuda.current_stream(tensor.device))

    def wait() -> Array:
        arrived.synchronize()
        return arriving.numpy()

    return wait
