"""The built-in network's trunk and heads, computed quickly on a CPU.

Between its matrix products, torch passes over each array many times, which costs more than the
products of a small network. Here one compiled loop does that work, the hidden units keep the type
and the padding that products take, and the gradients are written out. `network.py` has the plain
form, which the tests hold equal to this one. It still gives the derivatives of a higher order.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from wizard_agents.neural import fused_loops
from wizard_agents.neural.batch import Batch
from wizard_agents.neural.kernels import as_arrays, can_fuse
from wizard_agents.neural.precision import (
    Linear,
    as_factor,
    factor_type,
    matmul,
    product,
    weight_gradient,
)


def fits_trunk(table: Tensor, layers: Sequence[Any]) -> bool:
    """Whether `trunk` can stand in for these layers."""
    return (
        all(map(_is_plain, layers))
        and all(layer.weight.shape == (len(layers[0].weight),) * 2 for layer in layers[1:])
        and _are_features(table)
    )


def fits_heads(batch: Batch, context: Any, choice: Any, value: Any) -> bool:
    """Whether `heads` can stand in for these layers. Its loops rely on all of this."""
    choices, rows = batch.choices, batch.rows
    return (
        all(map(_is_plain, (context, choice, value)))
        and _are_features(choices)
        and len(context.weight) == 2 * len(choice.weight) + choices.shape[1]
        and len(value.weight) == 1
        and rows.shape == choices.shape[:1]
        and bool((np.diff(rows.numpy(), prepend=0, append=len(batch.table) - 1) >= 0).all())
    )


def _is_plain(layer: Any) -> bool:
    """Whether it is a linear layer and no more. Users may replace a layer, or hook into it."""
    return (
        type(layer) in (Linear, nn.Linear)
        and not (layer._forward_hooks or layer._forward_pre_hooks or layer._backward_hooks)
        and not nn.modules.module._has_any_global_hook()
        and type(layer.weight) is type(layer.bias) is nn.Parameter
        and layer.bias.shape == layer.weight.shape[:1]
        and can_fuse(layer.weight, layer.bias)
    )


def _are_features(features: Tensor) -> bool:
    is_usual = features.dim() == 2 and features.numel() > 0 and not features.requires_grad
    return is_usual and can_fuse(features) and not torch.is_autocast_enabled("cpu")


def trunk(plain: Callable[[], Tensor], table: Tensor, layers: Sequence[Any]) -> Tensor:
    """[row, unit] What `plain` computes with these layers, as a factor for further products."""
    parameters = (tensor for layer in layers for tensor in (layer.weight, layer.bias))
    return _Trunk.apply(plain, as_factor(table, factor_type(len(table))), *parameters)


def heads(
    plain: Callable[[Tensor], tuple[Tensor, Tensor]],
    hidden: Tensor,
    batch: Batch,
    layers: Sequence[Any],
) -> tuple[Tensor, Tensor]:
    """The scores and values that `plain` computes with the context, choice and value layers."""
    parameters = (tensor for layer in layers for tensor in (layer.weight, layer.bias))
    return _Heads.apply(plain, batch, as_factor(hidden, factor_type(len(batch.table))), *parameters)


class _Trunk(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, plain: Callable[[], Tensor], table: Tensor, *parameters: Tensor
    ) -> Tensor:
        weights = [weight.to(table.dtype) for weight in parameters[::2]]
        hidden, before, outputs = table, table.new_zeros(1, len(weights[0])), [table]
        for weight, bias in zip(weights, parameters[1::2], strict=True):
            hidden = product(hidden, weight)
            fused_loops.activate(*as_arrays(hidden, bias, before))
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
            return None, None, *_plainly([hidden], [grad[: len(hidden)].float()], parameters)
        grads: list[Tensor] = []
        for_products = grad.new_empty(grad.shape)
        for layer in reversed(range(depth)):
            inputs, after = outputs[layer : layer + 2]
            before = inputs if layer else after.new_zeros(1, after.shape[1])
            for_bias = torch.zeros(after.shape[1], dtype=torch.float32)
            fused_loops.activate_backward(*as_arrays(before, after, grad, for_products, for_bias))
            grads[:0] = weight_gradient(for_products, inputs), for_bias
            if layer:
                grad = matmul(for_products, ctx.weights[layer]).add_(grad)
        return None, None, *grads


class _Heads(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, plain: Any, batch: Batch, hidden: Tensor, *parameters: Tensor
    ) -> tuple[Tensor, Tensor]:
        context_weight, bias, choice_weight, choice_bias, value_weight, value_bias = parameters
        # The value is one more column of the context, and the units' bias joins their shift.
        # Products are faster when the number of columns is a multiple of eight.
        filler = value_weight.new_zeros(-(len(bias) + 1) % 8, hidden.shape[1])
        weight = torch.cat([context_weight, filler, value_weight]).to(hidden.dtype)
        bias = bias + nn.functional.pad(choice_bias, (0, len(bias) - len(choice_bias)))
        choices = as_factor(batch.choices, hidden.dtype)
        context, units = product(hidden, weight), product(choices, choice_weight.to(hidden.dtype))

        scores = batch.choices.new_empty(len(batch.rows))
        read = context, bias, units, batch.choices, batch.rows, torch.empty_like(bias)
        fused_loops.score(*as_arrays(*read, scores))
        ctx.plain, ctx.inputs = plain, 1 + len(parameters)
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
            outputs = ctx.plain(alias[:decisions].float())
            return None, None, *_plainly(outputs, [for_scores, for_values], [alias, *inputs[1:]])
        for_line, for_bias = torch.zeros_like(bias), torch.zeros_like(bias)
        for_context, for_units = torch.empty_like(context), torch.empty_like(units)
        written = for_line, for_context, for_bias, for_units
        fused_loops.score_backward(*as_arrays(*read, for_scores, *written))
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


def _plainly(
    outputs: Sequence[Tensor], grads: Sequence[Tensor], inputs: Sequence[Tensor]
) -> list[Tensor | None]:
    """Autograd's own gradients for `inputs`, which can be differentiated again."""
    pairs = [pair for pair in zip(outputs, grads, strict=True) if pair[0].requires_grad]
    ends, weights = zip(*pairs, strict=True)
    wanted = [tensor for tensor in inputs if tensor.requires_grad]
    found = iter(torch.autograd.grad(ends, wanted, weights, create_graph=True))
    return [next(found) if tensor.requires_grad else None for tensor in inputs]
