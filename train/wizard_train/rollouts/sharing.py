"""Passing tensors between processes through shared memory, on the CPU or on a GPU.

Mapping another process's memory is slow. So a sender uses the same few buffers again and again,
and a receiver maps each of them only once.
"""

import io
import os
import pickle
from dataclasses import dataclass
from multiprocessing.reduction import ForkingPickler
from typing import Any, NamedTuple

import torch
import torch.multiprocessing  # This teaches `ForkingPickler` to share tensors.
from torch import Tensor

from wizard_agents.neural.transfer import Packing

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
            memory = torch.empty(int(_HEADROOM * packing.size), dtype=torch.uint8, device=device)
            self._buffers[key] = _Buffer(memory, number)
            handle = bytes(ForkingPickler.dumps(memory))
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
