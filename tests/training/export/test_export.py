import numpy as np
import onnx
import pytest
import torch
from torch import nn

from vantage3d import Grounder
from vantage3d.demo import DEMO_ROOM
from vantage3d.errors import InvalidInput, ModelStoreError
from vantage3d.inference.padding import run_padded
from vantage3d.inference.sessions import NETWORK, open_network
from vantage3d.inference.store import ModelStore
from vantage3d.inference.torchscript import ScriptSession
from vantage3d.language.tokens import PieceTokenizer, split_sentence
from vantage3d_training.export.exportable import Exportable
from vantage3d_training.export.forms import network_files
from vantage3d_training.models.layers.attention import Attention


class Numbered(nn.Module):
    def forward(self, values):
        return values + torch.arange(values.shape[0], device=values.device)


class Moody(nn.Module):
    """Its output changes from the time of tracing to that of the check, as when a trace has fixed a size."""

    def forward(self, values):
        return values * (2 if torch.jit.is_tracing() or torch.compiler.is_exporting() else 3)


def exportable(network):
    return Exportable(
        network,
        lambda given: {"out": network(**given)},
        [{"values": torch.ones(count)} for count in (3, 5)],
        {"values": ["n"]},
        {"out": ["n"]},
    )


@pytest.mark.parametrize("runtime", ["onnx", "torchscript"])
def test_an_export_that_differs_from_pytorch_is_refused(runtime):
    assert network_files({"model.onnx": exportable(Numbered())}, runtime)
    with pytest.raises(ModelStoreError, match="'out' differs from PyTorch's"):
        network_files({"model.onnx": exportable(Moody())}, runtime)


def test_attention_is_one_node_and_no_node_works_out_a_shape():
    layer = Attention(8, 2)

    def run(given):
        by_view = given["states"]
        joined = layer(by_view.flatten(1, 2), given["bias"].repeat(1, 1, 3, 3))
        return {"out": joined.view_as(by_view)[:, :, :, None][:, None].sum(dim=-1)}

    examples = [
        {"states": torch.randn(b, 3, n, 8), "bias": torch.randn(b, 2, n, n)} for b, n in ((2, 5), (1, 1), (4, 7))
    ]
    axes = {"states": ["b", "v", "n"], "bias": ["b", "h", "n", "n"]}, {"out": ["b", "one", "v", "n"]}
    (content,) = network_files({"model.onnx": Exportable(layer, run, examples, *axes)}, "onnx").values()
    kinds = [node.op_type for node in onnx.load_model_from_string(content).graph.node]
    assert kinds.count("Attention") == 1
    assert not {"Softmax", "Unsqueeze", "Concat"} & set(kinds)


def test_a_trace_makes_its_tensors_on_the_device_that_it_is_loaded_on():
    (content,) = network_files({"model.onnx": exportable(Numbered())}, "torchscript").values()
    assert ScriptSession(content).run({"values": np.zeros(4, np.float32)})["out"].tolist() == [0, 1, 2, 3]
    (elsewhere,) = ScriptSession(content, device="meta")._module(torch.zeros(4, device="meta"))
    assert elsewhere.device.type == "meta"


def test_torchscript_gives_the_answers_of_onnx_from_raw_points(grounder, offline, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    offline("export", "--to", "scripts", "--format", "torchscript")
    assert not list(tmp_path.glob("scripts/**/*.onnx"))
    assert "up to date" in offline("export", "--to", "scripts", "--format", "torchscript")
    unlabelled = [{"center": [0, 0, 0.3], "size": [1.6, 2, 0.6]}, {"center": [1.2, 0.7, 0.3], "size": [0.5, 0.4, 0.6]}]
    with Grounder(model_store="scripts", device="cpu") as scripted:
        for scene in (DEMO_ROOM, unlabelled):
            for model in ("ensemble", "viewrefer", "vppnet"):
                one, other = (
                    each.ground(scene, "the nightstand on the left", model=model) for each in (grounder, scripted)
                )
                assert (one.object_id, one.label) == (other.object_id, other.label)
                assert one.confidence == pytest.approx(other.confidence, abs=0.02)  # ONNX's reader rounds
                assert one.box.center == pytest.approx(other.box.center, abs=1e-3)


def test_a_folder_with_no_checkpoint_exports_nothing(offline, tmp_path):
    with pytest.raises(InvalidInput, match="no checkpoint"):
        offline("export", "--runs", tmp_path / "mistyped", "--to", tmp_path / "store")
    assert not (tmp_path / "store").exists()


def test_the_shipped_store_is_small_and_says_how_it_was_made():
    store = ModelStore.shipped()
    assert sum(path.stat().st_size for path in store.root.glob("*/*/*")) < 45e6
    for name in ("viewrefer", "vppnet", "ensemble"):
        manifest = store.entry(name).manifest
        assert manifest.licence == "non-commercial research"
        assert manifest.command.startswith("vantage3d ")
        assert "nr3d/accuracy" in manifest.accuracy


def test_the_readers_integer_products_do_not_depend_on_the_batch():
    entry = ModelStore.shipped().entry("reader")
    assert b"QuantizeLinear" in entry.read(NETWORK)
    network, tokenizer = open_network(entry), PieceTokenizer(entry.read("tokenizer.json"))
    said = "the mug", "facing the window, it is the second chair from the left, by the lamp", "put it on the desk"
    inputs = [tokenizer(split_sentence(text)) for text in said]
    for one, together in zip(inputs, run_padded(network, inputs), strict=True):
        (alone,) = run_padded(network, [one])
        np.testing.assert_allclose(together["relations"][: len(one.word_mask)], alone["relations"], atol=1e-5)
