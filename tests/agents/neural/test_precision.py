import pytest
import torch
from torch import nn

from wizard_agents import load
from wizard_agents.neural.precision import products_in, use_fast_products
from wizard_env import Tables


def outputs_and_gradients(layer, x):
    y = layer(x)
    return y, *torch.autograd.grad(y.sin().mean(), [x, *layer.parameters()])


@pytest.mark.parametrize(("precision", "error"), [("float32", 1e-5), ("bfloat16", 2e-2)])
@pytest.mark.parametrize("shape", [(1, 40), (77, 40), (9, 11, 40)])
def test_a_fast_layer_computes_what_torchs_does(precision, error, shape):
    torch.manual_seed(0)
    layer, x = nn.Linear(40, 24), torch.randn(shape, requires_grad=True)
    expected = outputs_and_gradients(layer, x)
    use_fast_products(layer)
    with products_in(precision):
        found = outputs_and_gradients(layer, x)
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours.dtype, ours.shape) == (torch.float32, theirs.shape)
        assert (ours - theirs).norm() <= error * theirs.norm()
    if precision == "bfloat16" and shape[0] > 1:
        assert (found[0] - expected[0]).norm() > 1e-4 * expected[0].norm()


def test_an_agent_plays_in_float32_while_a_learner_uses_bfloat16():
    agent, view = load("champion-v1"), Tables(64, hand_sizes=[5] * 64).view()
    with products_in("bfloat16"):
        scores = agent.scores(view)
    assert (scores == agent.scores(view)).all()
