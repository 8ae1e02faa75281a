import torch

from wizard_train.learners.muon import orthogonalise


def test_orthogonalising_evens_out_the_singular_values():
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalise(torch.randn(40, 10) * torch.logspace(0, 1, 10)))
    assert ((values > 0.6) & (values < 1.25)).all()
