"""Building the text entry: one vector a word, from a sentence encoder that is then no longer needed."""

import io
import json
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import torch

from vantage3d.errors import InvalidInput
from vantage3d.language.lexicon import MEANING, MEANINGS_FILE, TOKENIZER_FILE, Lexicon
from vantage3d.language.words import split_words
from vantage3d_training.synthesis.vocabulary import all_nouns

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_COMMON = 4


def read_files(folder: Path) -> dict[str, bytes]:
    if not folder.is_dir():
        raise InvalidInput(f"There is no {folder}: run `vantage3d train text` first.")
    return {name: (folder / name).read_bytes() for name in (TOKENIZER_FILE, MEANINGS_FILE)}


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """The folder appears whole, also to the other processes of a training, which write the same."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as drafts:
        (draft := Path(drafts) / folder.name).mkdir()
        for name, content in files.items():
            (draft / name).write_bytes(content)
        try:
            draft.rename(folder)
        except OSError:
            if not folder.is_dir():
                raise


def load_lexicon(folder: Path) -> Lexicon:
    files = read_files(folder)
    return Lexicon(files[TOKENIZER_FILE], files[MEANINGS_FILE])


@torch.no_grad()
def build_lexicon(texts: Iterable[str], names: Iterable[str], folder: Path) -> None:
    """Embed each of the encoder's word pieces as a sentence of its own.

    Names and common words join the vocabulary whole, so "nightstand" is not "night" plus "##stand".
    """
    from transformers import AutoModel, AutoTokenizer  # slow to import, and needed only here

    tokenizer, encoder = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER).eval()
    spec = json.loads(tokenizer.backend_tokenizer.to_str())
    vocabulary: dict[str, int] = spec["model"]["vocab"]
    counts = Counter(word for text in texts for word in split_words(text))
    wanted = {word for word, count in counts.items() if count >= _COMMON}
    wanted |= {word for name in (*names, *all_nouns()) for word in split_words(name)}
    pieces = [[index] for index in range(len(vocabulary))]
    for word in sorted(wanted - set(vocabulary)):
        vocabulary[word] = len(pieces)
        pieces.append(tokenizer.encode(word, add_special_tokens=False))

    vectors = torch.zeros(len(pieces), encoder.config.hidden_size)
    lengths = torch.tensor([len(ids) for ids in pieces])
    for length in set(lengths.tolist()):
        for rows in torch.split((lengths == length).nonzero()[:, 0], 512):
            ids = torch.tensor([[tokenizer.cls_token_id, *pieces[row], tokenizer.sep_token_id] for row in rows])
            vectors[rows] = encoder(ids).last_hidden_state.mean(dim=1)

    # Centred on the words of rooms, so that what all furniture has in common does not count as likeness.
    vectors = torch.nn.functional.normalize(vectors, dim=1)
    familiar = vectors[[vocabulary[word] for word in sorted(wanted)]]
    vectors, familiar = vectors - familiar.mean(dim=0), familiar - familiar.mean(dim=0)
    spread = vectors.T @ vectors / len(vectors) + familiar.T @ familiar / len(familiar)
    reduced = vectors @ torch.linalg.eigh(spread).eigenvectors[:, -MEANING:]
    table = io.BytesIO()
    np.save(table, (127 * reduced / reduced.abs().amax(dim=1, keepdim=True)).round().to(torch.int8).numpy())

    words = json.dumps(spec | {"padding": None, "truncation": None}).encode()
    write_files(folder, {TOKENIZER_FILE: words, MEANINGS_FILE: table.getvalue()})
