"""Moving arrays to a GPU and back without making the CPU wait."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple, Self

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
