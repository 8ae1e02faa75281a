"""The fused network equals the plain one, and gives way to it wherever it cannot stand in."""

import copy
from dataclasses import replace
from unittest.mock import Mock

import pytest
import torch
from torch import nn

from wizard_agents import load
from wizard_agents.neural import fast
from wizard_agents.neural.batch import Batch
from wizard_agents.neural.fast import loops, products
from wizard_agents.neural.fast.products import products_in, use_fast_products
from wizard_agents.neural.network import Network
from wizard_env import Tables


def decisions(count):
    tables = Tables(count, hand_sizes=[1 + table % 9 for table in range(count)])
    for _ in range(5):
        tables.step(tables.mask().argmax(1))
    return Batch.of(tables.view(), torch.device("cpu"))


def made(kind=Network, depth=3):
    torch.manual_seed(0)
    network = kind(width=24, depth=depth, head=5)
    nn.init.normal_(network.context.bias, std=0.3)
    return network


class Doubled(Network):
    def encode(self, batch):
        return 2 * super().encode(batch)


def derivatives(network, batch):
    def loss():
        scores, values = network(batch)
        return scores.sin().sum() + values.square().sum()

    learnt = [p for p in network.parameters() if p.requires_grad]
    first = torch.autograd.grad(loss(), learnt)
    again = torch.autograd.grad(loss(), learnt, create_graph=True)
    return *network(batch), *first, *torch.autograd.grad(sum(g.sin().sum() for g in again), learnt)


def plainly(network, batch):
    """Only float32 is fused, so this is the plain form."""
    wide = replace(batch, table=batch.table.double(), choices=batch.choices.double())
    return derivatives(copy.deepcopy(network).double(), wide)


def assert_near(found, expected, error):
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours.dtype, ours.shape) == (torch.float32, theirs.shape)
        assert (ours - theirs).norm() <= error * theirs.norm()


@pytest.mark.parametrize("library", ["torch", "onednn"][: 1 + torch.backends.mkldnn.is_available()])
@pytest.mark.parametrize("kind", [Network, Doubled])
@pytest.mark.parametrize(("count", "depth"), [(1, 1), (64, 2), (77, 3)])
def test_outputs_and_two_derivatives_in_float32(kind, count, depth, library, monkeypatch):
    monkeypatch.setattr(products, "_LIBRARY", library)
    network, batch = made(kind, depth), decisions(count)
    assert "_Heads" in network(batch)[0].grad_fn.name()
    assert_near(derivatives(network, batch), plainly(network, batch), 1e-3)


def test_numpy_multiplies_as_torch_does(monkeypatch):
    monkeypatch.setattr(products, "_LIBRARY", "openblas")
    monkeypatch.setattr(products, "_MANY_ROWS", 50)
    monkeypatch.setattr(products.np, "matmul", counted := Mock(wraps=products.np.matmul))
    network, batch = made(), decisions(77)
    with products.one_thread():
        found = derivatives(network, batch)
    assert counted.called
    assert_near(found, plainly(network, batch), 1e-3)


@pytest.mark.parametrize(("count", "is_fused"), [(40, False), (400, True)])
def test_only_large_batches_are_played_fused(count, is_fused, monkeypatch):
    monkeypatch.setattr(loops, "score", counted := Mock(wraps=loops.score))
    network, batch = made(), decisions(count)
    with torch.no_grad():
        found = network(batch)
    assert counted.called == is_fused
    assert_near(found, plainly(network, batch)[:2], 1e-3)


def test_a_hook_on_all_modules_sees_each_layer():
    network, seen = made(), []
    with nn.modules.module.register_module_forward_hook(lambda layer, *_: seen.append(layer)):
        network(decisions(40))
    assert {network.first, network.context, network.value} <= set(seen)


@pytest.mark.parametrize("kind", [Network, Doubled])
def test_outputs_and_gradients_in_bfloat16(kind):
    network, batch = made(kind), decisions(301)
    with products_in("bfloat16"):
        found = derivatives(network, batch)
    expected, count = plainly(network, batch), 2 + len(list(network.parameters()))
    assert_near(found[:2], expected[:2], 0.01)
    assert_near(found[2:count], expected[2:count], 0.05)
    assert (found[0] - expected[0]).norm() > 1e-4 * expected[0].norm()


def test_bfloat16_is_rounded_as_torch_rounds_it():
    numbers = torch.randn(40, 50, generator=torch.manual_seed(0)).bfloat16()
    expected = (numbers.float() + (numbers.float() + 0.5).relu()).bfloat16()
    found = numbers.clone()
    loops.activate(*fast.as_arrays(found, torch.full((50,), 0.5), numbers))
    assert found.equal(expected)


CHANGES = {
    "a frozen trunk": lambda n: (n.first.requires_grad_(False), n.layers.requires_grad_(False)),
    "another first layer": lambda n: setattr(n, "first", nn.Sequential(n.first, nn.Tanh())),
    "another value": lambda n: setattr(n, "value", nn.Sequential(nn.Tanh(), n.value)),
    "no bias": lambda n: setattr(n.layers[0], "bias", None),
    "a hook": lambda n: n.layers[1].register_forward_hook(lambda _, __, output: 3 * output),
    "weight norm": lambda n: nn.utils.parametrizations.weight_norm(n.context),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_users_change_to_a_layer_takes_effect(change):
    network, batch = made(), decisions(40)
    CHANGES[change](network)
    assert_near(derivatives(network, batch), plainly(network, batch), 1e-3)


def test_the_features_have_gradients_and_torch_func_works():
    network, batch = made(), decisions(40)
    table = batch.table.clone().requires_grad_()
    (saliency,) = torch.autograd.grad(network(replace(batch, table=table))[0].sum(), table)
    by_func = torch.func.grad(lambda t: network(replace(batch, table=t))[0].sum())(batch.table)
    assert saliency.any()
    torch.testing.assert_close(saliency, by_func)


def test_a_row_outside_the_batch_is_an_error_and_not_a_stray_read():
    batch = decisions(3)
    with pytest.raises(IndexError):
        made()(replace(batch, rows=batch.rows + 1))


@pytest.mark.parametrize(
    ("vendor", "vectors", "library"),
    [
        ("GenuineIntel", "AVX512", "torch"),
        ("GenuineIntel", "AVX2", "torch"),
        ("AuthenticAMD", "AVX512", "onednn"),
        ("AuthenticAMD", "AVX2", "openblas"),
        ("AuthenticAMD", "DEFAULT", "torch"),
    ],
)
def test_only_amds_cpus_leave_torchs_products(vendor, vectors, library, monkeypatch, tmp_path):
    (cpu := tmp_path / "cpuinfo").write_text(f"vendor_id\t: {vendor}\n")
    monkeypatch.setattr(products, "Path", lambda _: cpu)
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: vectors)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    build = {"Build Dependencies": {"blas": {"name": "scipy-openblas"}}}
    monkeypatch.setattr(products.np, "show_config", lambda _: build)
    assert products._fastest_library() == library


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
