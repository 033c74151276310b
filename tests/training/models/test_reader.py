import pytest
import torch

from vantage3d.language.tokens import ReaderInputs
from vantage3d_training.models.layers.quantized import Int8Rows
from vantage3d_training.models.reader.narrowing import narrowed
from vantage3d_training.models.reader.network import ReaderConfig, ReaderNetwork, ReaderSize

PIECES = 50


class Probe:
    def __init__(self):
        whole = torch.ones(30, 9, dtype=torch.bool)
        self.inputs = ReaderInputs(torch.randint(PIECES, (30, 9)), whole, torch.arange(9).repeat(30, 1), whole)

    def tensors(self):
        return self.inputs, None


@pytest.fixture
def wide():
    """Its odd heads and hidden units have no effect."""
    torch.manual_seed(0)
    size = ReaderSize(layers=2, feed_forward=12, head_width=8, pointer_width=4)
    network = ReaderNetwork(ReaderConfig(size, PIECES, 16, 4, ("on", "near"), (), ("drink",), head_size=4))
    network.pieces = Int8Rows(torch.randn(PIECES, 16))
    with torch.no_grad():
        for layer in network.layers:
            layer.out.weight.unflatten(1, (4, 4))[:, 1::2] = 0
            layer.down.weight[:, 1::2] = 0
    return network


@pytest.mark.parametrize(("heads", "units", "is_same"), [(9, 99, True), (2, 6, True), (1, 6, False), (2, 3, False)])
def test_narrowing_drops_what_has_no_effect_first(wide, heads, units, is_same):
    narrow = narrowed(wide, heads, units, [Probe(), Probe()], lambda probe: wide(probe.inputs).roles.square().sum())
    rebuilt = ReaderNetwork(narrow.config)
    rebuilt.load_state_dict(narrow.state_dict())
    unseen = Probe().inputs
    assert rebuilt.layers[0].down.in_features == min(units, 12)
    assert torch.allclose(rebuilt.read(unseen)[1], wide.read(unseen)[1], atol=5e-3) == is_same
