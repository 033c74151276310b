"""What a `paper` network reads besides the object table: points, and its own text encoder's tokens."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from vantage3d.errors import InvalidInput
from vantage3d.geometry.arrays import Ints
from vantage3d.runtime.point_sets import PointSets, Sampling
from vantage3d.runtime.question import Inputs, pad

MAX_TOKENS = 256


class PaperReader:
    def __init__(self, settings: Mapping[str, Any], tokenizer: bytes) -> None:
        """`settings` is the `paper` part of a manifest's config."""
        self.sampling = Sampling(**settings["sampling"])
        self.most_objects = int(settings["most_objects"])
        self.tokenizer = Tokenizer.from_buffer(tokenizer)
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()

    def inputs(self, common: Inputs, sets: PointSets, rows: Ints, texts: Sequence[str]) -> dict[str, NDArray[Any]]:
        """The arrays of one question that reads those `rows` of the layout from which `sets` were drawn."""
        tokens = [np.array(each.ids, dtype=np.int64) for each in self.tokenizer.encode_batch(list(texts))]
        if (longest := max(map(len, tokens))) > MAX_TOKENS:
            raise InvalidInput(
                f"The utterance has {longest} tokens; this model reads {MAX_TOKENS}.", "utterance_too_long"
            )
        points, groups = sets.points, sets.groups
        if self.sampling.per_object:
            speaker = ((0, len(common.boxes) - len(rows)), (0, 0), (0, 0))
            points, groups = np.pad(points[rows], speaker), np.pad(groups[rows], speaker)
        table = {name: getattr(common, name) for name in ("names", "chances", "boxes", "candidates", "reach", "pose")}
        mask = pad([np.ones(len(each), dtype=np.float32) for each in tokens])
        return {"tokens": pad(tokens), "token_mask": mask, "points": points, "groups": groups, **table}
