"""Scenes and answers, cut down to what a model needs to act or to ask back."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

PAGE = 40
_MOST_KINDS = 40
_MOST_MATCHES = 5
_MOST_IDS = 20


def scene_summary(scene_id: str, scene: Any) -> dict[str, Any]:
    kinds = Counter(one.label for one in scene.objects)
    frame = scene.frame
    return _without_blanks(
        scene_id=scene_id,
        objects=len(scene.objects),
        labels=dict(kinds.most_common(_MOST_KINDS)),
        more_labels=max(0, len(kinds) - _MOST_KINDS) or None,
        rooms=sorted({one.room for one in scene.objects if one.room})[:_MOST_KINDS],
        up=_rounded(frame.up, 2),
        metres_per_unit=float(f"{frame.metres_per_unit:.4g}"),
        handedness=frame.handedness,
    )


def object_page(scene: Any, objects: Sequence[Any], offset: int) -> dict[str, Any]:
    decimals = _decimals(scene.frame)
    page = [
        _without_blanks(id=one.id, label=one.label, room=one.room, confidence=_unless_sure(one.confidence))
        | _box(one.box, decimals)
        for one in objects[offset : offset + PAGE]
    ]
    following = offset + PAGE if offset + PAGE < len(objects) else None
    return {"total": len(objects), "objects": page} | _without_blanks(next_offset=following)


def short_answer(scene_id: str, answer: Any) -> dict[str, Any]:
    """A best guess that does not fit is left out, so that nobody acts on it."""
    decimals, view = _decimals(answer.frame), answer.viewpoint
    short = {"status": answer.status, "message": answer.message, "scene_id": scene_id}
    if answer.found:
        short |= {"object_id": answer.object_id, "label": answer.label, "confidence": round(answer.confidence, 2)}
        short["box"] = _box(answer.box, decimals)
    short["matches"] = [
        _without_blanks(object_id=one.object_id, label=one.label, description=one.description)
        | {"center": _rounded(one.box.center, decimals)}
        for one in answer.matches[:_MOST_MATCHES]
    ]
    others = answer.matches[_MOST_MATCHES:]
    return short | _without_blanks(
        more_matches=len(others) or None,
        more_ids=[one.object_id for one in others[:_MOST_IDS]],
        mentions=[
            {"text": one.text, "role": one.role, "object_ids": one.object_ids[:_MOST_MATCHES]}
            for one in answer.mentions[:_MOST_IDS]
            if one.role != "target"
        ],
        assumed_viewpoint={"position": _rounded(view.position, decimals), "direction": _rounded(view.direction, 2)}
        if answer.found and view.view_dependent and view.source == "predicted"
        else None,
    )


def _box(box: Any, decimals: int) -> dict[str, Any]:
    return {"center": _rounded(box.center, decimals), "size": _rounded(box.size, decimals)}


def _decimals(frame: Any) -> int:
    """To a centimetre."""
    return max(0, math.ceil(2 + math.log10(frame.metres_per_unit)))


def _rounded(numbers: Iterable[float], decimals: int) -> list[float]:
    return [round(number, decimals) + 0.0 for number in numbers]


def _unless_sure(confidence: float) -> float | None:
    return round(confidence, 2) if confidence < 1 else None


def _without_blanks(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None and value != []}
