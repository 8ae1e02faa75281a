from copy import deepcopy

import pytest
import torch

from wizard_train.distributed import ProcessGroup
from wizard_train.learners.optimizers import Adam, Muon, orthogonalise


def test_orthogonalising_evens_out_the_singular_values():
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalise(torch.randn(40, 10) * torch.logspace(0, 1, 10)))
    assert ((values > 0.6) & (values < 1.25)).all()


def test_our_adam_takes_the_steps_of_torchs_and_reads_its_state():
    ours, theirs = (torch.nn.Parameter(torch.ones(3)) for _ in range(2))
    reference = torch.optim.Adam([theirs], lr=0.1, fused=True)
    for gradient in torch.tensor([[1.0, -2, 0], [3, 1, -1], [0, 5, 2]]):
        adam = Adam([ours], fused=True)
        adam.load_state_dict(deepcopy(reference.state_dict()))
        ours.grad = theirs.grad = gradient
        adam.step()
        reference.step()
        assert torch.equal(ours, theirs)
    assert (ours != 1).all()


def test_two_steps_match_a_calculation_by_hand():
    """Newton-Schulz keeps the singular vectors, and maps each singular value on its own.

    The gradients have the singular values (3, 4) and then (-1, 2), on the same vectors. With
    Nesterov's momentum of 0.9, the steps follow 1.9 * (3, 4) and 1.9 * (-1, 2) + 0.81 * (3, 4).
    Those are scaled to length 1, and go five times through 3.4445 s - 4.775 s^3 + 2.0315 s^5.
    """
    left = torch.tensor([[1.0, 1], [1, -1], [1, 1], [1, -1]]) / 2
    right = torch.tensor([[0.6, 0.8], [-0.8, 0.6]])
    matrix = torch.zeros(4, 2)
    muon = Muon([matrix], ProcessGroup())
    muon.param_groups[0]["lr"] = 0.1  # times 0.5 and the root of the longer side, 4, is 0.1 again
    for gradient, mapped in [((3.0, 4.0), (0.72288, 1.1192)), ((-1.0, 2.0), (1.07847, 0.69949))]:
        before, matrix.grad = matrix.clone(), left @ torch.tensor(gradient).diag() @ right
        muon.step()
        expected = left @ torch.tensor(mapped).diag() @ right * -0.1
        assert (matrix - before).numpy() == pytest.approx(expected.numpy(), abs=2e-5)
