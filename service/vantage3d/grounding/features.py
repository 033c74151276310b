"""The one feature function: serving, training and calibration all turn a question into inputs here."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from vantage3d.errors import InvalidInput
from vantage3d.geometry.arrays import trues
from vantage3d.geometry.pose import Pose
from vantage3d.grounding.interface import GroundingInputs, Inputs
from vantage3d.grounding.point_sets import PointSets, Sampling
from vantage3d.inference.padding import pad
from vantage3d.language.lexicon import TOKENIZER_FILE, Lexicon
from vantage3d.language.views import opposite, sets_own_view
from vantage3d.language.words import shortened_names, split_words
from vantage3d.scene.object_features import MAX_OBJECTS, Selection
from vantage3d.scene.table import ObjectTable

MAX_TOKENS = 256
SPEAKER = "me"

_SPEAKER_SIZE = (0.3, 0.3, 1.6)


@dataclass(frozen=True, eq=False)
class Featurizer:
    """Makes the inputs that one network declares."""

    lexicon: Lexicon
    most_objects: int = MAX_OBJECTS
    tokenizer: Tokenizer | None = None
    """Where it reads `tokens`."""
    sampling: Sampling | None = None
    """Where it reads `points`."""
    reads_rewrites: bool = True
    """Whether it gains from the phrase dictionary's texts. An LLM's are always read."""

    @classmethod
    def declared(
        cls, lexicon: Lexicon, inputs: Collection[str], config: Mapping[str, Any], read: Callable[[str], bytes]
    ) -> Self:
        """For a network with these inputs, whose manifest has this `config` and whose files `read` gives."""
        tokenizer = None
        if "tokens" in inputs:
            tokenizer = Tokenizer.from_buffer(read(TOKENIZER_FILE))
            tokenizer.no_padding()
            tokenizer.no_truncation()
        sampling = Sampling.from_dict(config["sampling"]) if "points" in inputs else None
        return cls(
            lexicon, config.get("most_objects", MAX_OBJECTS), tokenizer, sampling, config.get("reads_rewrites", True)
        )

    def worth_reading(self, texts: Sequence[str], has_llm: bool = False) -> Sequence[str]:
        """Of an utterance's expansion."""
        return texts if has_llm or self.reads_rewrites else texts[:1]

    def __call__(
        self,
        objects: Selection,
        texts: Sequence[str],
        pose: Pose | None = None,
        points: PointSets | None = None,
        floor: float = 0,
    ) -> Inputs:
        """The inputs for texts whose first is the utterance. A pose, in the room frame, adds a last object.

        `floor` is the height of the speaker's storey, in the room's own axes.
        """
        words = list(map(split_words, texts))
        objects = _as_called(objects, words[0])
        view = np.zeros(4, dtype=np.float32)
        if pose is not None:
            objects = objects.joined(_speaker(objects, pose, floor))
            if not sets_own_view(texts[0]):
                inside = objects.axes.pose_in(pose)
                view[:] = inside.x, inside.y, inside.heading % (2 * np.pi), 1
        is_turned = len(texts) > 2 and opposite(texts[0]) is not None
        return GroundingInputs(
            words=pad(list(map(self.lexicon.words, words))),
            word_mask=pad([trues(len(each)) for each in words]),
            text_views=np.array([is_turned and index >= 2 for index in range(len(texts))], dtype=np.float32),
            names=self.lexicon.names(objects.names),
            name_mask=trues(len(objects.names)),
            probabilities=objects.probabilities,
            boxes=objects.boxes,
            features=objects.features,
            object_mask=trues(len(objects.boxes)),
            candidates=objects.is_offered.astype(np.float32),
            half_extent=objects.axes.half_extent.astype(np.float32),
            pose=view,
            **self._tokens(texts),
            **({} if points is None else points.arrays(len(objects.boxes))),
        )

    def _tokens(self, texts: Sequence[str]) -> dict[str, NDArray[Any]]:
        if self.tokenizer is None:
            return {}
        tokens = [np.array(self.tokenizer.encode(text).ids, dtype=np.int64) for text in texts]
        if (longest := max(map(len, tokens))) > MAX_TOKENS:
            raise InvalidInput(
                f"The utterance has {longest} tokens; this model reads {MAX_TOKENS}.", "utterance_too_long"
            )
        return {"tokens": pad(tokens), "token_mask": pad([np.ones(len(each), dtype=np.float32) for each in tokens])}


def _as_called(objects: Selection, words: list[str]) -> Selection:
    """With "coffee table" read as "table", where the utterance says "the table" and no object is a plain one."""
    likeliest = {objects.names[index] for index in objects.probabilities.argmax(axis=1).tolist()}
    shorter = shortened_names(likeliest, words)
    return objects._replace(names=[shorter.get(name, name) for name in objects.names]) if shorter else objects


def _speaker(objects: Selection, pose: Pose, floor: float) -> ObjectTable:
    return ObjectTable(
        centers=np.array([[pose.x, pose.y, objects.axes.origin[2] + floor + _SPEAKER_SIZE[2] / 2]]),
        sizes=np.array([_SPEAKER_SIZE]),
        yaws=np.array([objects.axes.heading]),
        colors=np.full((1, 3), np.nan),
        labels=(((SPEAKER, 1.0),),),
        is_context=np.array([True]),
        floors=np.array([floor]),
    )
