import torch

from vantage3d_training.engine.muon import Muon


def test_it_steps_as_pytorchs_does_but_for_rounding():
    torch.manual_seed(0)
    start, gradients = torch.randn(48, 24), torch.randn(3, 48, 24)
    moves = []
    for kind in Muon, torch.optim.Muon:
        weight = torch.nn.Parameter(start.clone())
        optimizer = kind([weight], 0.01, 0.1, adjust_lr_fn="match_rms_adamw")
        for gradient in gradients:
            weight.grad = gradient.clone()
            optimizer.step()
        moves.append(weight.detach() - start)
    assert (moves[0] - moves[1]).norm() < 0.05 * moves[1].norm()
