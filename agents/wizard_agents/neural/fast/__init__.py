"""The built-in network's trunk and heads, computed quickly on a CPU.

Between its matrix products, torch passes over each array many times, which costs more than the
products of a small network. Here one compiled loop does that work, the hidden units keep the type
and the padding that products take, and the gradients are written out. The plain form runs wherever
this one cannot stand in, and gives the derivatives of a higher order. Tests hold the two equal.
"""

from collections.abc import Callable, Sequence
from functools import partial, wraps
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from wizard_agents.neural.fast import loops, products
from wizard_agents.neural.fast.products import as_factor, matmul, product, weight_gradient

NetworkClass = TypeVar("NetworkClass", bound=type[Any])
_FEW_DECISIONS = 256  # To play fewer, the plain form is faster: it needs no checks and no set-up.


def accelerated(cls: NetworkClass) -> NetworkClass:
    """Makes the `forward`, `encode` and `decode` of `Network` take this form where they can."""
    plain_forward, plain_encode, plain_decode = cls.forward, cls.encode, cls.decode

    def trunk(network: Any, batch: Any) -> Tensor:
        table = as_factor(batch.table, products.product_type(len(batch.table)))
        parameters = _parameters(network.first, *network.layers)
        return _Trunk.apply(partial(plain_encode, network, batch), table, *parameters)

    def heads(network: Any, hidden: Tensor, batch: Any) -> tuple[Tensor, Tensor]:
        hidden = as_factor(hidden, products.product_type(len(batch.table)))
        parameters = _parameters(network.context, network.choice, network.value)
        return _Heads.apply(partial(plain_decode, network), batch, hidden, *parameters)

    @wraps(plain_encode)
    def encode(self: Any, batch: Any) -> Tensor:
        if not _fits_trunk(self, batch):
            return plain_encode(self, batch)
        # It is a copy, because the caller may change it in place.
        return trunk(self, batch)[: len(batch.table)].to(torch.float32, copy=True)

    @wraps(plain_decode)
    def decode(self: Any, hidden: Tensor, batch: Any) -> tuple[Tensor, Tensor]:
        fits = can_fuse(hidden) and _fits_heads(self, batch)
        fits = fits and hidden.shape == (len(batch.table), self.context.weight.shape[1])
        return (heads if fits else plain_decode)(self, hidden, batch)

    @wraps(plain_forward)
    def forward(self: Any, batch: Any) -> tuple[Tensor, Tensor]:
        # Unless a subclass reads the hidden units, they need not be converted to float32 and back.
        if (type(self).encode, type(self).decode) == (encode, decode):
            if _fits_trunk(self, batch) and _fits_heads(self, batch):
                return heads(self, trunk(self, batch), batch)
            if batch.table.is_cuda and products.product_type() == torch.bfloat16:
                with torch.autocast("cuda", torch.bfloat16):
                    scores, values = plain_forward(self, batch)
                return scores.float(), values.float()
        return plain_forward(self, batch)

    cls.forward, cls.encode, cls.decode = forward, encode, decode
    return cls


def _parameters(*layers: Any) -> list[Tensor]:
    return [tensor for layer in layers for tensor in (layer.weight, layer.bias)]


def _pays(batch: Any) -> bool:
    return torch.is_grad_enabled() or batch.table.shape[0] >= _FEW_DECISIONS


def _fits_trunk(network: Any, batch: Any) -> bool:
    first, layers = network.first, network.layers
    return (
        _pays(batch)
        and all(map(_is_plain, (first, *layers)))
        and all(layer.weight.shape == (len(first.weight),) * 2 for layer in layers)
        and _are_features(batch.table)
        and batch.table.shape[1] == first.weight.shape[1]
    )


def _fits_heads(network: Any, batch: Any) -> bool:
    """The loops check no index, so they rely on all of this."""
    choices, rows = batch.choices, batch.rows
    return (
        _pays(batch)
        and all(map(_is_plain, (network.context, network.choice, network.value)))
        and _are_features(choices)
        and len(network.context.weight) == 2 * len(network.choice.weight) + choices.shape[1]
        and len(network.value.weight) == 1
        and rows.shape == choices.shape[:1]
        and loops.ascend(rows.numpy(), batch.table.shape[0])
    )


def _is_plain(layer: Any) -> bool:
    """Whether it is a linear layer and no more. Users may replace a layer, or hook into it."""
    if type(layer) not in (products.Linear, nn.Linear):
        return False
    weight, bias = layer.weight, layer.bias
    return (
        not (layer._forward_hooks or layer._forward_pre_hooks or layer._backward_hooks)
        and not nn.modules.module._has_any_global_hook()
        and type(weight) is type(bias) is nn.Parameter
        and bias.shape == weight.shape[:1]
        and can_fuse(weight, bias)
    )


def _are_features(features: Tensor) -> bool:
    is_usual = features.dim() == 2 and features.numel() > 0 and not features.requires_grad
    return is_usual and can_fuse(features) and not torch.is_autocast_enabled("cpu")


def can_fuse(*tensors: Tensor) -> bool:
    """Whether numpy can read them as float32. It cannot inside a `torch.func` transform."""
    return all(
        t.is_cpu and t.dtype == torch.float32 and torch.func.debug_unwrap(t) is t for t in tensors
    )


def as_arrays(*tensors: Tensor) -> list[Any]:
    """For compiled loops. Numpy lacks bfloat16, so it gets those numbers' bits, as uint16."""
    known = (t.detach().view(torch.uint16) if t.dtype == torch.bfloat16 else t for t in tensors)
    return [tensor.contiguous().numpy(force=True) for tensor in known]


class _Trunk(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, plain: Callable[[], Tensor], table: Tensor, *parameters: Tensor
    ) -> Tensor:
        weights = [weight.to(table.dtype) for weight in parameters[::2]]
        hidden, before, outputs = table, table.new_zeros(1, len(weights[0])), [table]
        for weight, bias in zip(weights, parameters[1::2], strict=True):
            hidden = product(hidden, weight)
            loops.activate(*as_arrays(hidden, bias, before))
            outputs.append(before := hidden)
        ctx.plain, ctx.weights = plain, weights
        ctx.save_for_backward(*parameters, *outputs)
        return hidden

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        saved, depth = ctx.saved_tensors, len(ctx.weights)
        parameters, outputs = saved[: 2 * depth], saved[2 * depth :]
        if torch.is_grad_enabled():
            hidden = ctx.plain()
            grad = grad[: len(hidden)].float()
            return None, None, *_plain_gradients([hidden], [grad], parameters)
        grads: list[Tensor] = []
        for_products = grad.new_empty(grad.shape)
        for layer in reversed(range(depth)):
            inputs, after = outputs[layer : layer + 2]
            before = inputs if layer else after.new_zeros(1, after.shape[1])
            for_bias = torch.zeros(after.shape[1], dtype=torch.float32)
            loops.activate_backward(*as_arrays(before, after, grad, for_products, for_bias))
            grads[:0] = weight_gradient(for_products, inputs), for_bias
            if layer:
                grad = matmul(for_products, ctx.weights[layer]).add_(grad)
        return None, None, *grads


class _Heads(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, plain: Any, batch: Any, hidden: Tensor, *parameters: Tensor
    ) -> tuple[Tensor, Tensor]:
        context_weight, bias, choice_weight, choice_bias, value_weight, value_bias = parameters
        # The value is one more column of the context, and the units' bias joins their shift.
        # Products are faster when the number of columns is a multiple of eight.
        filler = value_weight.new_zeros(-(len(bias) + 1) % 8, hidden.shape[1])
        weight = torch.cat([context_weight, filler, value_weight]).to(hidden.dtype)
        bias = bias.clone()
        bias[: len(choice_bias)] += choice_bias
        choices = as_factor(batch.choices, hidden.dtype)
        context, units = product(hidden, weight), product(choices, choice_weight.to(hidden.dtype))

        scores = batch.choices.new_empty(len(batch.rows))
        read = context, bias, units, batch.choices, batch.rows, torch.empty_like(bias)
        loops.score(*as_arrays(*read, scores))
        ctx.plain, ctx.inputs = partial(plain, batch=batch), 1 + len(parameters)
        ctx.save_for_backward(hidden, *parameters, weight, choices, *read)
        return scores, context[: len(batch.table), -1].float() + value_bias

    @staticmethod
    def backward(ctx: Any, for_scores: Tensor, for_values: Tensor) -> tuple[Tensor | None, ...]:
        saved, decisions = ctx.saved_tensors, len(for_values)
        inputs, (weight, choices, *read) = saved[: ctx.inputs], saved[ctx.inputs :]
        hidden, (context, bias, units, *_) = inputs[0], read
        if torch.is_grad_enabled():
            # The plain heads get an alias, so that their gradients stop short of the trunk.
            alias = hidden.view_as(hidden)
            outputs, grads = ctx.plain(alias[:decisions].float()), [for_scores, for_values]
            return None, None, *_plain_gradients(outputs, grads, [alias, *inputs[1:]])
        for_line, for_bias = torch.zeros_like(bias), torch.zeros_like(bias)
        for_context, for_units = torch.empty_like(context), torch.empty_like(units)
        written = for_line, for_context, for_bias, for_units
        loops.score_backward(*as_arrays(*read, for_scores, *written))
        for_context[:, len(bias) :] = 0
        for_context[:decisions, -1] = for_values
        for_units[len(for_scores) :] = 0
        for_weight = weight_gradient(for_context, hidden)
        return (
            None,
            None,
            matmul(for_context, weight) if ctx.needs_input_grad[2] else None,
            for_weight[: len(bias)],
            for_bias,
            weight_gradient(for_units, choices),
            for_bias[: units.shape[1]].clone(),
            for_weight[-1:],
            for_values.sum(0, keepdim=True),
        )


class LogSoftmax(torch.autograd.Function):
    """`Batch.log_softmax`, from the `[choice]` logits and rows."""

    @staticmethod
    def forward(ctx: Any, logits: Tensor, rows: Tensor) -> Tensor:
        log_probs = logits.new_empty(len(logits))
        loops.log_softmax(*as_arrays(logits, rows, log_probs))
        ctx.save_for_backward(log_probs, rows)
        return log_probs

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        log_probs, rows = ctx.saved_tensors
        totals = torch.zeros_like(grad).index_add_(0, rows, grad)
        return grad - log_probs.exp() * totals.index_select(0, rows), None


def _plain_gradients(
    outputs: Sequence[Tensor], grads: Sequence[Tensor], inputs: Sequence[Tensor]
) -> list[Tensor | None]:
    """Autograd's own gradients for `inputs`, which can be differentiated again."""
    pairs = [pair for pair in zip(outputs, grads, strict=True) if pair[0].requires_grad]
    ends, weights = zip(*pairs, strict=True)
    wanted = [tensor for tensor in inputs if tensor.requires_grad]
    found = iter(torch.autograd.grad(ends, wanted, weights, create_graph=True))
    return [next(found) if tensor.requires_grad else None for tensor in inputs]
