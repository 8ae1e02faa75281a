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
from multiprocessing import reduction
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch.multiprocessing  # This teaches `ForkingPickler` to share tensors.
from torch import Tensor

from wizard_agents.neural.runtime import Packing
from wizard_env import WizardError

_HEADROOM = 1.3  # A new buffer is this much larger than its first message, so that later ones fit.


class Message(NamedTuple):
    """A value whose tensors lie in shared memory. It is small, and can be pickled."""

    value: bytes  # pickled, with numbers in place of its tensors
    packing: Packing
    buffer: tuple[int, int]  # the sender's process id, and its number for the buffer
    handle: Any  # what the receiver maps, or None if it has that buffer already


class Sender:
    """Packs messages, which a `Receiver` must open in the order of their numbers.

    A message's memory is used again once the numbers have risen by `window`.
    """

    def __init__(self, window: int) -> None:
        self._window, self._buffers = window, dict[int, Tensor]()
        self._numbers: dict[int, int] = {}  # of the message that each buffer holds

    def pack(self, value: Any, number: int, device: torch.device) -> Message:
        pickler = _Pickler(file := io.BytesIO())
        pickler.dump(value)
        packing, handle = Packing.of(pickler.tensors), None
        free = [key for key, held in self._numbers.items() if held <= number - self._window]
        key = max(free, key=lambda key: len(self._buffers[key]), default=len(self._buffers))
        if not free or len(self._buffers[key]) < packing.size:
            self._buffers[key], handle = _allocate(int(_HEADROOM * packing.size), device)
        self._numbers[key] = number
        packing.fill(self._buffers[key], pickler.tensors)
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        return Message(file.getvalue(), packing, (os.getpid(), key), handle)


class Receiver:
    """Opens the messages of any number of senders."""

    def __init__(self) -> None:
        self._buffers: dict[tuple[int, int], Tensor] = {}

    def open(self, message: Message) -> Any:
        """The value. Its tensors are the sender's own memory, so copy what you want to keep."""
        if isinstance(message.handle, bytes):
            self._buffers[message.buffer] = pickle.loads(message.handle)
        elif message.handle:
            with os.fdopen(message.handle.detach(), "r+b") as file:
                self._buffers[message.buffer] = _mapped(file.fileno())
        unpickler = _Unpickler(io.BytesIO(message.value))
        unpickler.tensors = message.packing.parts(self._buffers[message.buffer])
        return unpickler.load()

    def close(self) -> None:
        """Lets go of the memory, once the senders have ended."""
        senders = {sender for (sender, _), memory in self._buffers.items() if memory.is_cuda}
        self._buffers.clear()
        # Torch counts the users of a shared CUDA tensor in a file, which a killed sender leaves.
        for sender in senders:
            for path in Path("/dev/shm").glob(f"torch_{sender}_*"):
                path.unlink(missing_ok=True)


def _allocate(size: int, device: torch.device) -> tuple[Tensor, Any]:
    """[byte] A new buffer, and the handle by which another process gets the same one."""
    try:
        if sys.platform == "linux" and device.type == "cpu":
            with os.fdopen(os.memfd_create("rollouts"), "r+b") as file:
                file.truncate(size)
                return _mapped(file.fileno()), reduction.DupFd(file.fileno())
        memory = torch.empty(size, dtype=torch.uint8, device=device)
        return memory, bytes(reduction.ForkingPickler.dumps(memory))
    except torch.OutOfMemoryError:
        raise
    except (OSError, RuntimeError) as error:
        raise no_shared_memory(error) from None


def no_shared_memory(error: Exception) -> WizardError:
    cause = str(error).partition("\n")[0]
    return WizardError(f"actors need shared memory, and got none ({cause}); use workers instead")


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
    tensors: list[Tensor]

    def persistent_load(self, pid: Any) -> Tensor:
        return self.tensors[pid]
