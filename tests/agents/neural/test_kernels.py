"""The compiled loops equal their plain forms in torch."""

import numpy as np
import pytest
import torch

from wizard_agents.neural import kernels
from wizard_agents.neural.transfer import send_together

ROWS = torch.tensor([0, 0, 0, 1, 2, 2])


def with_gradients(function, *tensors):
    tensors = [tensor.clone().requires_grad_() for tensor in tensors]
    result = function(*tensors)
    first = torch.autograd.grad(result.sin().sum(), tensors)
    again = torch.autograd.grad(function(*tensors).sin().sum(), tensors, create_graph=True)
    return result, first, torch.autograd.grad(sum(g.square().sum() for g in again), tensors)


def test_log_softmax_and_its_derivatives():
    logits = torch.randn(6, generator=torch.manual_seed(0))
    torch.testing.assert_close(
        with_gradients(lambda x: kernels.log_softmax(x, ROWS, 3), logits),
        with_gradients(lambda x: kernels.plain_log_softmax(x, ROWS, 3), logits),
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_extreme_logits_and_single_moves_stay_finite(dtype):
    logits = torch.tensor([1e30, -1e30, 0, -1e38, 5e4, 5e4], dtype=dtype)
    log_probs = kernels.log_softmax(logits, ROWS, 3)
    assert log_probs.isfinite().all()
    assert log_probs.exp().tolist() == pytest.approx([1, 0, 0, 1, 0.5, 0.5], abs=0.01)


def test_sampling_never_takes_an_action_without_a_chance():
    probs = np.tile(np.float32([0, 0.25, 0, 0.75, 0]), (4, 1))
    actions, chances = kernels.sample(probs, np.array([0, 0.2499, 0.25, 1 - 2**-53]))
    assert (actions.tolist(), chances.tolist()) == ([1, 1, 3, 3], [0.25, 0.25, 0.75, 0.75])


def test_tensors_that_cross_in_one_buffer_arrive_as_they_were():
    tensors = [torch.rand(3, 5), torch.zeros(3, 0), torch.arange(7), torch.tensor([True, False])]
    arrived = send_together(tensors, torch.device("cpu"))
    torch.testing.assert_close(arrived, tensors, rtol=0, atol=0)
    assert len({tensor.untyped_storage().data_ptr() for tensor in arrived}) == 1
