from dataclasses import fields, replace

import numpy as np
import pytest
import torch

from wizard_agents.neural.batch import Batch
from wizard_agents.neural.fast import loops
from wizard_agents.neural.runtime import Packing, send
from wizard_env import WizardError

BATCH = Batch(
    torch.zeros(3, 1), torch.zeros(6, 1), torch.tensor([0, 0, 0, 1, 2, 2]), torch.arange(6)
)


def test_a_changed_copy_keeps_the_further_inputs():
    copy = replace(replace(BATCH, inputs={"lead": torch.ones(3)}), width=9)
    assert [field.name for field in fields(copy)][-2:] == ["width", "inputs"]
    assert copy.inputs["lead"].tolist() == [1, 1, 1]
    with pytest.raises(WizardError, match="no input 'history'"):
        copy.inputs["history"]


def with_gradients(function, *tensors):
    tensors = [tensor.clone().requires_grad_() for tensor in tensors]
    result = function(*tensors)
    first = torch.autograd.grad(result.sin().sum(), tensors)
    again = torch.autograd.grad(function(*tensors).sin().sum(), tensors, create_graph=True)
    return result, first, torch.autograd.grad(sum(g.square().sum() for g in again), tensors)


def test_log_softmax_and_its_derivatives():
    logits = torch.randn(6, generator=torch.manual_seed(0))
    expected = with_gradients(
        lambda x: torch.cat([p.log_softmax(0) for p in x.split([3, 1, 2])]), logits
    )
    for dtype in (torch.float32, torch.float64):  # Only the first is compiled.
        found = with_gradients(BATCH.log_softmax, logits.to(dtype))
        torch.testing.assert_close(found, expected, check_dtype=False, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_extreme_logits_and_single_moves_stay_finite(dtype):
    logits = torch.tensor([1e30, -1e30, 0, -1e38, 5e4, 5e4], dtype=dtype)
    log_probs = BATCH.log_softmax(logits)
    assert log_probs.isfinite().all()
    assert log_probs.exp().tolist() == pytest.approx([1, 0, 0, 1, 0.5, 0.5], abs=0.01)


def test_sampling_never_takes_an_action_without_a_chance():
    probs = np.tile(np.float32([0, 0.25, 0, 0.75, 0]), (4, 1))
    actions, chances = loops.sample(probs, np.array([0, 0.2499, 0.25, 1 - 2**-53]))
    assert (actions.tolist(), chances.tolist()) == ([1, 1, 3, 3], [0.25, 0.25, 0.75, 0.75])


def test_tensors_that_cross_in_one_buffer_arrive_as_they_were():
    tensors = [torch.rand(3, 5), torch.zeros(3, 0), torch.arange(7), torch.tensor([True, False])]
    packing = Packing.of(tensors)
    packing.fill(buffer := torch.empty(packing.size, dtype=torch.uint8), tensors)
    torch.testing.assert_close(packing.parts(buffer.clone()), tensors, rtol=0, atol=0)
    sent = send([tensor.numpy() for tensor in tensors], torch.device("meta"))
    assert [(t.shape, t.dtype) for t in sent] == [(t.shape, t.dtype) for t in tensors]
