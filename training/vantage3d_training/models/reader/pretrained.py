"""The reader's starting point: a pretrained BERT, cut down to the layers, units and word pieces that it needs."""

import json
import re
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from vantage3d.language.tokens import MAX_PIECES, PieceTokenizer, split_sentence
from vantage3d_training.models.layers.quantized import Int8Rows
from vantage3d_training.models.reader.network import BertLayer, ReaderConfig, ReaderNetwork, ReaderSize
from vantage3d_training.synthesis.requests.knowledge import TEXT, read_knowledge
from vantage3d_training.synthesis.requests.phrasebook import Phrasebook

_PROBES = 400
"""Sentences on which the hidden units' activity is measured."""


@torch.no_grad()
def pretrained_reader(name: str, size: ReaderSize, book: Phrasebook, texts: Sequence[str]) -> tuple[ReaderNetwork, str]:
    """The network and its tokenizer, from a model on the hub or in a folder. `texts` are people's, if there are any."""
    from transformers import AutoModel, AutoTokenizer  # slow to import

    encoder = AutoModel.from_pretrained(name).eval()
    tokenizer = AutoTokenizer.from_pretrained(name).backend_tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tables = [line for path in sorted(TEXT.glob("**/*.txt")) for line in path.read_text(encoding="utf-8").splitlines()]
    words = {word for text in (*tables, *texts) for word in re.findall(r"[a-z0-9]+", text.lower())}
    used = {piece for word in words for piece in tokenizer.encode(word).ids}
    spec = json.loads(tokenizer.to_str())
    kept = {
        piece: index
        for piece, index in sorted(spec["model"]["vocab"].items(), key=lambda item: item[1])
        if piece.isascii() and not piece.startswith("[unused")
        if index < size.common_pieces or index in used or len(piece.removeprefix("##")) <= 2
    }
    spec["model"]["vocab"] = {piece: index for index, piece in enumerate(kept)}
    small = json.dumps(spec | {"added_tokens": [], "post_processor": None}, separators=(",", ":"))
    needs = tuple(need.title for need in read_knowledge().needs)
    bert = encoder.config
    width, heads = bert.hidden_size, bert.num_attention_heads
    config = ReaderConfig(size, len(kept), width, heads, book.relations, book.traits, needs, width // heads)
    network = ReaderNetwork(config)
    embeddings = encoder.embeddings
    network.pieces = Int8Rows(embeddings.word_embeddings.weight[list(kept.values())])
    network.positions = Int8Rows(
        embeddings.position_embeddings.weight[:MAX_PIECES] + embeddings.token_type_embeddings.weight[0]
    )
    network.embedding_norm.load_state_dict(embeddings.LayerNorm.state_dict())
    frames = [re.sub(r"\{\w+\}", "the cup on the table", line) for lines in book.frames.values() for line in lines]
    probes = [each[:: max(1, len(each) // _PROBES)] for each in (frames, tables, texts)]
    activity = _activity(encoder, [tokenizer.encode(text).ids[:64] for part in probes for text in part])
    for layer, source, units in zip(network.layers, encoder.encoder.layer, activity, strict=False):
        assert isinstance(layer, BertLayer)
        _copy_layer(layer, source, units)
    _start_needs(network, PieceTokenizer(small.encode()), book)
    return network, small


def _activity(encoder: Any, sentences: Sequence[list[int]]) -> list[Tensor]:
    """For each layer, `(pieces, units)`."""
    seen: list[list[Tensor]] = [[] for _ in encoder.encoder.layer]
    for layer, own in zip(encoder.encoder.layer, seen, strict=True):
        layer.intermediate.register_forward_hook(lambda _, __, output, own=own: own.append(output.flatten(0, 1)))
    for length in sorted(set(map(len, sentences))):
        encoder(torch.tensor([ids for ids in sentences if len(ids) == length]))
    return list(map(torch.cat, seen))


def _copy_layer(layer: BertLayer, source: Any, activity: Tensor) -> None:
    """The units that are dropped leave their mean in the bias."""
    attention = source.attention.self
    parts = [attention.query, attention.key, attention.value]
    _fill(layer.query_key_value, torch.cat([each.weight for each in parts]), torch.cat([each.bias for each in parts]))
    layer.out.load_state_dict(source.attention.output.dense.state_dict())
    layer.attention_norm.load_state_dict(source.attention.output.LayerNorm.state_dict())
    layer.norm.load_state_dict(source.output.LayerNorm.state_dict())
    up = source.intermediate.dense
    down = source.output.dense
    order = (activity.std(dim=0) * down.weight.norm(dim=0)).argsort(descending=True)
    kept, dropped = order.split([layer.up.out_features, len(order) - layer.up.out_features])
    _fill(layer.up, up.weight[kept], up.bias[kept])
    _fill(layer.down, down.weight[:, kept], down.bias + down.weight[:, dropped] @ activity[:, dropped].mean(dim=0))


def _fill(layer: nn.Linear, weight: Tensor, bias: Tensor) -> None:
    layer.load_state_dict({"weight": weight, "bias": bias})


def _start_needs(network: ReaderNetwork, tokenizer: PieceTokenizer, book: Phrasebook) -> None:
    """Each need's row is the mean of its words, the rarer among the needs the heavier, less the mean of all needs."""
    counts = torch.zeros(len(book.need_phrases), network.config.pieces)
    for row, (phrases, requests) in enumerate(zip(book.need_phrases, book.need_requests, strict=True)):
        for line in (*phrases, *requests):
            counts[row, tokenizer(split_sentence(line)).pieces] += 1
    rarity = (len(counts) / (counts > 0).sum(dim=0).clamp(min=1)).log()
    means = functional.normalize((counts.sqrt() * rarity) @ network.pieces.matrix(), dim=-1)
    network.needs_by_words.weight.copy_(functional.normalize(means - means.mean(dim=0), dim=-1))
