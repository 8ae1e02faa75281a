"""Linear layers whose matrix products run as fast as the hardware allows.

Weights, outputs and gradients stay float32. Inside `products_in("bfloat16")`, the factors of
each product are rounded to bfloat16, which recent CPUs and GPUs multiply several times as fast.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor, nn

_PRODUCTS = ContextVar("the type of matrix products", default=torch.float32)
_FEW_ROWS = 32  # Below this, preparing a fast product takes longer than it saves.
_NARROW = 16  # The same holds for a layer with fewer inputs or outputs than this.
_MANY_ROWS = 1024  # Below this, OpenBLAS is no faster than torch on a Zen 3, or even slower.
_ONE_THREAD = ContextVar("whether numpy is held to one thread", default=False)


def _fastest_library() -> str:
    """Who multiplies float32 on this CPU: torch's default, unless another was measured faster."""
    cpu = Path("/proc/cpuinfo")
    if not (cpu.exists() and "AuthenticAMD" in cpu.read_text()):
        return "torch"
    # On AMD's CPUs, torch's default does not use AVX-512, and oneDNN is twice as fast with it.
    # On those without AVX-512, numpy's OpenBLAS is a third faster (Zen 2) or a twentieth (Zen 3).
    vectors = torch.backends.cpu.get_cpu_capability()
    if vectors == "AVX512" and torch.backends.mkldnn.is_available():
        return "onednn"
    blas = np.show_config("dicts")["Build Dependencies"]["blas"]["name"]
    return "openblas" if vectors == "AVX2" and "openblas" in blas else "torch"


_LIBRARY = _fastest_library()


def has_bfloat16(device: torch.device) -> bool:
    """Whether the device multiplies bfloat16 in hardware. Emulating it is slower than float32."""
    if device.type == "cuda":
        with torch.cuda.device(device):  # Torch asks only about `torch.cuda.current_device()`.
            return torch.cuda.is_bf16_supported(including_emulation=False)
    # Torch has no public test for this in all the versions that we support.
    return torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()


@contextmanager
def products_in(precision: str) -> Iterator[None]:
    """Within this block, `Linear` layers multiply in "float32" or in "bfloat16"."""
    token = _PRODUCTS.set(getattr(torch, precision))
    try:
        yield
    finally:
        _PRODUCTS.reset(token)


@contextmanager
def one_thread() -> Iterator[None]:
    """Holds torch and numpy to one thread, as sums round differently on other numbers of them."""
    before = [(set_threads, threads) for get, set_threads in _pools() if (threads := get()) != 1]
    token = _ONE_THREAD.set(True)
    for set_threads, _ in before:
        set_threads(1)
    try:
        yield
    finally:
        for set_threads, threads in before:
            set_threads(threads)
        _ONE_THREAD.reset(token)


@cache
def _pools() -> list[tuple[Callable[[], int], Callable[[int], None]]]:
    """The getter and the setter of each number of threads. Finding the libraries is slow."""
    blas = ThreadpoolController().select(user_api="blas").lib_controllers
    return [(pool.get_num_threads, pool.set_num_threads) for pool in (torch, *blas)]


def product_type(rows: int = _FEW_ROWS) -> torch.dtype:
    """The type in which this many rows are to be multiplied now."""
    return torch.float32 if rows < _FEW_ROWS else _PRODUCTS.get()


def use_fast_products(network: nn.Module) -> None:
    """Turns a network's `nn.Linear` layers into ours, which have the same weights and outputs."""
    for module in network.modules():
        if type(module) is nn.Linear:
            module.__class__ = Linear


class Linear(nn.Linear):
    """`nn.Linear` that follows `products_in`."""

    def forward(self, input: Tensor) -> Tensor:
        weight, dtype = self.weight, product_type()
        if (
            input.numel() < _FEW_ROWS * self.in_features
            or min(weight.shape) < _NARROW
            or not input.dtype == weight.dtype == torch.float32
            or not (dtype == torch.bfloat16 or (_LIBRARY == "onednn" and input.is_cpu))
            or any(torch.func.debug_unwrap(t) is not t for t in (input, weight))
            or torch.is_autocast_enabled(input.device.type)
        ):
            return super().forward(input)
        rows = _Product.apply(input.flatten(0, -2), weight, self.bias, dtype)
        return rows if input.dim() == 2 else rows.view(*input.shape[:-1], -1)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, dtype: Any) -> Tensor:
        ctx.save_for_backward(x, weight)
        ctx.factors = left, right = as_factor(x, dtype), weight.to(dtype)
        products = product(left, right)[: len(x)]
        return products.to(torch.float32, copy=True) if bias is None else products + bias

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        # A gradient that is itself to be differentiated must use the original factors.
        x, weight = ctx.saved_tensors if torch.is_grad_enabled() else ctx.factors
        padded = grad if torch.is_grad_enabled() else as_factor(grad, x.dtype)
        needs_x, needs_weight, needs_bias, _ = ctx.needs_input_grad
        return (
            (padded @ weight)[: len(grad)].float() if needs_x else None,
            weight_gradient(padded, x) if needs_weight else None,
            grad.sum(0) if needs_bias else None,
            None,
        )


def as_factor(x: Tensor, dtype: torch.dtype) -> Tensor:
    """`x` as `product` takes it: in `dtype`, and where it pays, followed by rows of zeros.

    OneDNN makes a kernel for each shape, so those rows bring it to one of a few heights.
    """
    step = max(_FEW_ROWS, 1 << max(len(x).bit_length() - 4, 0))
    if len(x) % step == 0 or not (dtype == torch.bfloat16 or _suits_onednn(x)):
        return x.to(dtype)
    padded = x.new_empty((-(-len(x) // step) * step, x.shape[1]), dtype=dtype)
    padded[: len(x)] = x
    padded[len(x) :] = 0
    return padded


def product(x: Tensor, weight: Tensor) -> Tensor:
    """`x @ weight.T`, by the fastest library."""
    if x.dtype == torch.float32 and _suits_onednn(x):
        return nn.functional.linear(x.to_mkldnn(), weight).to_dense()
    return matmul(x, weight.T)


def matmul(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right` for two matrices. Where no gradient is recorded, numpy may compute it."""
    is_plain = left.is_cpu and left.dtype == torch.float32 and not torch.is_grad_enabled()
    pays = _LIBRARY == "openblas" and max(left.shape) >= _MANY_ROWS
    if not (pays and is_plain and _ONE_THREAD.get()):
        return left @ right
    result = left.new_empty(left.shape[0], right.shape[1])
    with np.errstate(all="ignore"):  # The learner reports numbers that are not finite.
        np.matmul(left.numpy(force=True), right.numpy(force=True), out=result.numpy())
    return result


def weight_gradient(grad: Tensor, x: Tensor) -> Tensor:
    """`grad.T @ x` as float32: the gradient of the weight in `product(x, weight)`."""
    # A result with very short rows is computed several times as fast when it is transposed.
    return (matmul(x.T, grad).T.contiguous() if x.shape[1] < _NARROW else matmul(grad.T, x)).float()


def _suits_onednn(x: Tensor) -> bool:
    return _LIBRARY == "onednn" and x.is_cpu and len(x) >= _FEW_ROWS
