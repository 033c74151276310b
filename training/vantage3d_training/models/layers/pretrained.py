"""A pretrained text encoder, such as BERT or RoBERTa, through `transformers`."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn

from vantage3d_training.models.layers.attention import mask_bias

_OPTIONS: dict[str, Any] = {"add_pooling_layer": False, "attn_implementation": "eager"}


class Pretrained(NamedTuple):
    encoder: "PretrainedEncoder"
    tokenizer: str
    """Its `tokenizer.json`."""
    config: dict[str, Any]
    """What builds an encoder of its shape with no download."""


class PretrainedEncoder(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.width = int(model.config.hidden_size)

    @classmethod
    def download(cls, name: str, layers: int) -> Pretrained:
        """The first `layers` of a model from the hub or a folder."""
        from transformers import AutoModel, AutoTokenizer  # slow to import, and needed only by these models

        model = AutoModel.from_pretrained(name, num_hidden_layers=layers, **_OPTIONS)
        config = {key: value for key, value in model.config.to_diff_dict().items() if not key.startswith("_")}
        return Pretrained(cls(model), AutoTokenizer.from_pretrained(name).backend_tokenizer.to_str(), config)

    @classmethod
    def blank(cls, config: Mapping[str, Any]) -> Self:
        from transformers import AutoConfig, AutoModel

        return cls(AutoModel.from_config(AutoConfig.for_model(**config), **_OPTIONS))  # type: ignore[no-untyped-call]

    def forward(self, tokens: Int[Tensor, "b t"], mask: Float[Tensor, "b t"]) -> Float[Tensor, "b t w"]:
        """The mask goes in as a ready bias: the library would drop one of all ones, and so would a trace of it."""
        bias = mask_bias(mask > 0)[:, None, None]
        return torch.as_tensor(self.model(input_ids=tokens, attention_mask=bias).last_hidden_state)
