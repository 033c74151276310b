import pytest
import torch
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

from vantage3d.inference.store import ModelStore
from vantage3d_training.finetuning import adopt_text_and_labeller


@pytest.fixture
def runs(tmp_path):
    """A folder with the shipped word vectors and labeller."""
    adopt_text_and_labeller(ModelStore.shipped(), tmp_path / "runs")
    return tmp_path / "runs"


@pytest.fixture(scope="session")
def generated(offline, tmp_path_factory):
    """Three procedural rooms, of shapes made in code alone."""
    folder = tmp_path_factory.mktemp("rooms")
    offline("synthesize", "rooms", "--count", 3, "--out", folder, "--catalogues", tmp_path_factory.mktemp("none"))
    return folder


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """A folder with a tiny BERT, so that nothing is downloaded."""
    folder = tmp_path_factory.mktemp("bert")
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_file=str(ModelStore.shipped().entry("text").folder / "tokenizer.json")
    )
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
        initializer_range=0.3,
    )
    BertModel(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
