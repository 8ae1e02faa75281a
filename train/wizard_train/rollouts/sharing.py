"""Passing tensors between processes through shared memory, on the CPU or on a GPU.

Mapping another process's memory is slow. So a sender uses the same few buffers again and again,
and a receiver maps each of them only once.

On Linux, torch keeps shared CPU tensors in /dev/shm, which has 64 MB in a usual container. So there
the buffers are anonymous files in memory, which have no such limit and end with their last user.
"""

import io
import mmap
import os
import pickle
import sys
from dataclasses import dataclass
from multiprocessing import reduction
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch.multiprocessing  # This teaches `ForkingPickler` to share tensors.
from torch import Tensor

from wizard_agents.neural.transfer import Packing
from wizard_env import WizardError

_HEADROOM = 1.3  # A new buffer is this much larger than its first load, so that later ones fit.


class Parcel(NamedTuple):
    """A value whose tensors lie in shared memory. It is small, and can be pickled."""

    value: bytes  # pickled, with numbers in place of its tensors
    packing: Packing
    buffer: tuple[int, int]  # the sender's process id, and its number for the buffer
    handle: bytes | None  # what the receiver maps, unless it has that buffer already


@dataclass
class _Buffer:
    memory: Tensor
    parcel: int  # the number of the parcel that it holds


class Sender:
    """Packs parcels, which a `Receiver` must open in the order of their numbers.

    Args:
        window: A parcel's memory is used again once the numbers have risen by this much.
    """

    def __init__(self, window: int) -> None:
        self._window, self._buffers = window, dict[int, _Buffer]()

    def pack(self, value: Any, number: int, device: torch.device) -> Parcel:
        pickler = _Pickler(file := io.BytesIO())
        pickler.dump(value)
        packing, handle = Packing.of(pickler.tensors), None
        free = [key for key, b in self._buffers.items() if b.parcel <= number - self._window]
        key = max(free, key=lambda key: len(self._buffers[key].memory), default=len(self._buffers))
        if not free or len(self._buffers[key].memory) < packing.size:
            memory, handle = _shared_memory(int(_HEADROOM * packing.size), device)
            self._buffers[key] = _Buffer(memory, number)
        self._buffers[key].parcel = number
        packing.fill(self._buffers[key].memory, pickler.tensors)
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        return Parcel(file.getvalue(), packing, (os.getpid(), key), handle)


class Receiver:
    """Opens the parcels of any number of senders."""

    def __init__(self) -> None:
        self._buffers: dict[tuple[int, int], Tensor] = {}

    def open(self, parcel: Parcel) -> Any:
        """The value. Its tensors are the sender's own memory, so copy what you want to keep."""
        if parcel.handle:
            self._buffers[parcel.buffer] = pickle.loads(parcel.handle)
        tensors = parcel.packing.parts(self._buffers[parcel.buffer])
        return _Unpickler(parcel.value, tensors).load()

    def close(self) -> None:
        """Lets go of the memory, once the senders have ended."""
        senders = {sender for (sender, _), memory in self._buffers.items() if memory.is_cuda}
        self._buffers.clear()
        # Torch counts the users of a shared CUDA tensor in a file, which a killed sender leaves.
        for sender in senders:
            for path in Path("/dev/shm").glob(f"torch_{sender}_*"):
                path.unlink(missing_ok=True)


def _shared_memory(size: int, device: torch.device) -> tuple[Tensor, bytes]:
    """[byte] A new buffer, and the bytes that another process unpickles to get the same one."""
    try:
        if sys.platform == "linux" and device.type == "cpu":
            with os.fdopen(os.memfd_create("rollouts"), "r+b") as file:
                file.truncate(size)
                memory = _mapped(file.fileno())
                return memory, pickle.dumps(_AnonymousFile(reduction.DupFd(file.fileno())))
        memory = torch.empty(size, dtype=torch.uint8, device=device)
        return memory, bytes(reduction.ForkingPickler.dumps(memory))
    except torch.OutOfMemoryError:
        raise
    except (OSError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise WizardError(
            f"actors need shared memory, and got none ({cause}); use workers in their place"
        ) from None


@dataclass
class _AnonymousFile:
    """It is unpickled as a tensor that maps the file."""

    descriptor: Any  # what `DupFd` returns

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (self.descriptor,)


def _received(descriptor: Any) -> Tensor:
    with os.fdopen(descriptor.detach(), "r+b") as file:
        return _mapped(file.fileno())


def _mapped(descriptor: int) -> Tensor:
    return torch.frombuffer(mmap.mmap(descriptor, 0), dtype=torch.uint8)


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.tensors: list[Tensor] = []

    def persistent_id(self, obj: Any) -> int | None:
        if not isinstance(obj, Tensor):
            return None
        self.tensors.append(obj)
        return len(self.tensors) - 1


class _Unpickler(pickle.Unpickler):
    def __init__(self, value: bytes, tensors: list[Tensor]) -> None:
        super().__init__(io.BytesIO(value))
        self._tensors = tensors

    def persistent_load(self, pid: Any) -> Tensor:
        return self._tensors[pid]
