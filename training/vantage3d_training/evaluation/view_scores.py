"""ViewRefer's Figure 5: how the score of each view grows from block to block."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from scipy.special import softmax

from vantage3d import Grounder
from vantage3d_training.data.utterances import Utterance
from vantage3d_training.evaluation.asking import objects_of
from vantage3d_training.evaluation.predictions import Line, about


def view_scores_by_block(grounder: Grounder, utterances: Iterable[Utterance], scans: Path) -> Iterable[Line]:
    """Eq. 8 after each block, and the answer's own scores. A scan's points go along."""
    for said in utterances:
        path = scans / f"{said.scan.scan_id}.ply"
        fields = {"objects": objects_of(said.scan), "utterance": said.text, "model": "viewrefer"}
        pending = grounder.pending(fields | ({"point_cloud": path} if path.exists() else {}))
        shortlisted = pending.model.shortlist([pending.question])
        (outputs,) = pending.model.run(shortlisted)
        (prediction,) = pending.model.decode(shortlisted, [outputs])
        directions = pending.scene.frame.headings_to_caller(prediction.view_headings)
        yield about(said) | {
            "true_headings": said.headings,
            "view_headings": [math.atan2(y, x) for x, y, _ in directions],
            "by_block": softmax(outputs["viewrefer"].block_views, axis=-1).tolist(),
            "view_scores": prediction.view_scores.tolist(),
        }


def scores_of_the_true_view(lines: Sequence[Line]) -> list[float]:
    """Its mean score after each block, and last in the answer."""
    true = [np.cos(np.subtract(line["view_headings"], line["true_headings"])).argmax() for line in lines]
    scores = [
        np.array([*line["by_block"], line["view_scores"]])[:, view] for line, view in zip(lines, true, strict=True)
    ]
    return [round(float(mean), 3) for mean in np.mean(scores, axis=0)]
