"""Moving arrays to a GPU and back without making the CPU wait."""

from collections.abc import Callable, Sequence
from itertools import accumulate

import torch
from torch import Tensor

from wizard_env.support.arrays import Array

_ALIGNMENT = 256  # in bytes; it suits every number type and the GPU's own kernels


def send(arrays: Sequence[Array], device: torch.device) -> list[Tensor]:
    """The arrays as tensors on `device`. On the CPU they share their memory."""
    tensors = [torch.from_numpy(array) for array in arrays]
    return tensors if device.type == "cpu" else send_together(tensors, device)


def send_together(tensors: Sequence[Tensor], device: torch.device) -> list[Tensor]:
    """Packs the tensors into one buffer, because each transfer has a cost of its own."""
    *starts, total = accumulate((t.nbytes + -t.nbytes % _ALIGNMENT for t in tensors), initial=0)

    def parts(buffer: Tensor) -> list[Tensor]:
        return [
            buffer[start : start + t.nbytes].view(t.dtype).view(t.shape)
            for start, t in zip(starts, tensors, strict=True)
        ]

    # Only pinned memory can be copied in the background.
    buffer = torch.empty(total, dtype=torch.uint8, pin_memory=device.type == "cuda")
    for part, tensor in zip(parts(buffer), tensors, strict=True):
        part.copy_(tensor)
    return parts(buffer.to(device, non_blocking=True))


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
