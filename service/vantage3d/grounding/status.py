"""From a judgement to what a robot should do: act, ask back, or say that there is no such thing."""

from dataclasses import dataclass, replace

import numpy as np

from vantage3d.geometry.arrays import Floats, Ints, is_among
from vantage3d.grounding.decider import Judgement
from vantage3d.grounding.resolution.resolver import Resolution, Resolved
from vantage3d.language.parse import Mention
from vantage3d.schemas.answers import Status

UNSURE = 0.5
"""The most confidence of an answer that is not `found`."""

_FITS = 0.5
_EQUAL = 0.9
_RIVAL = 0.3
"""Of the best candidate's probability."""


@dataclass(frozen=True)
class Outcome:
    """Rows are of the room's objects."""

    status: Status
    ranked: Ints
    """Every candidate, the best first."""
    confidences: Floats
    """Of those."""
    matches: Ints
    about: Mention | None = None
    """The second target that is missing or unclear, where that is why it is not `found`."""


def decide(judgement: Judgement, resolution: Resolution | None, *, has_candidates: bool = True) -> Outcome:
    which, fits, present = judgement.outputs.which, judgement.outputs.fits, float(judgement.outputs.present)
    wanted = 1 if resolution is None else resolution.target.wanted
    is_one = wanted == 1 and (resolution is None or resolution.parse.target.number != "any")
    order = (-which if is_one else -fits - which).argsort(kind="stable")
    ranked, which, fits = judgement.rows[order], which[order], fits[order]
    confidences = present * (which if is_one else fits) * has_candidates
    is_match = fits > _FITS
    is_match[0] = True
    status: Status = "found"
    if present < judgement.thresholds.present or not has_candidates:
        status = "not_found"
        is_match[:] = False
    elif resolution is not None and resolution.lacks_viewpoint > _FITS and _may_be_several(resolution.target):
        status = "needs_viewpoint"
        is_match |= is_among(ranked, _fitting(resolution.target))
    elif confidences[0] < judgement.thresholds.sure:
        status = "ambiguous"
        is_match |= which > _RIVAL * which[0]
    elif wanted < np.inf:
        status = "found" if np.count_nonzero(is_match) >= wanted else "ambiguous"
        is_match[int(wanted) :] = False
    outcome = Outcome(status, ranked, confidences, ranked[is_match])
    if resolution is not None and np.count_nonzero(is_match) > 1 and (status != "found" or wanted == np.inf):
        outcome = _with_their_equals(outcome, resolution.target)
    if resolution is not None and status == "found":
        outcome = _with_second_targets(outcome, resolution)
    if outcome.status != "found" and confidences[0] > UNSURE:
        outcome = replace(outcome, confidences=outcome.confidences / confidences[0] * UNSURE)
    return outcome


def _with_their_equals(outcome: Outcome, target: Resolved) -> Outcome:
    """The decider judges only so many. Of two hundred chairs, those that fit as well as its matches are matches too."""
    fits = target.fits
    is_judged = is_among(target.rows, outcome.ranked)
    least = fits[is_among(target.rows, outcome.matches)].min(initial=1)
    equals = target.rows[~is_judged & (fits > max(_FITS, _EQUAL * least))]
    confidences = np.append(outcome.confidences, np.full(len(equals), outcome.confidences.min()))
    return Outcome(outcome.status, np.append(outcome.ranked, equals), confidences, np.append(outcome.matches, equals))


def _with_second_targets(outcome: Outcome, resolution: Resolution) -> Outcome:
    """The geometry alone judges them, so only in a request that means its every detail."""
    if resolution.parse.exactness_logit < 0:
        return outcome
    for mention in resolution.parse.with_role("second_target"):
        resolved = resolution.mentions[mention]
        rows = _fitting(resolved)
        if not len(rows) and resolved.naming.is_known:
            return replace(outcome, status="not_found", matches=rows, about=mention)
        if len(rows) > 1 and mention.number == "one":
            return _asking_about(mention, rows, outcome)
        rows = rows[: 1 if mention.number == "any" else int(min(resolved.wanted, len(rows)))]
        outcome = replace(outcome, matches=np.append(outcome.matches, rows[~is_among(rows, outcome.matches)]))
    return outcome


def _asking_about(mention: Mention, rivals: Ints, outcome: Outcome) -> Outcome:
    """As in any answer, its matches lead the candidates."""
    is_another = ~is_among(outcome.ranked, rivals)
    share = outcome.confidences[0] / len(rivals)
    confidences = np.append(np.full(len(rivals), share), outcome.confidences[is_another].clip(max=share))
    return Outcome("ambiguous", np.append(rivals, outcome.ranked[is_another]), confidences, rivals, mention)


def _fitting(resolved: Resolved) -> Ints:
    return resolved.best_first(resolved.fits > max(_FITS * resolved.fits.max(), _RIVAL))


def _may_be_several(target: Resolved) -> bool:
    """With one chair in the room, "the chair closest to me" is that chair."""
    return len(_fitting(target)) > 1
