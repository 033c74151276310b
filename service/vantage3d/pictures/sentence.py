"""An utterance as a picture's title, with its mentions marked by role."""

from PIL import ImageDraw

from vantage3d.pictures.style import QUIET, ROLES, TEXT, font
from vantage3d.schemas.answers import Answer

_VERDICTS = {"found": "", "ambiguous": "Not sure: ", "not_found": "Not found: ", "needs_viewpoint": "Where are you? "}
_ROLE_BELOW = 28


def draw_sentence(draw: ImageDraw.ImageDraw, answer: Answer, corner: tuple[int, int], width: int) -> None:
    """On one line, which is cut where it reaches `width`."""
    large, small = font(22), font(12)
    left, top = float(corner[0]), corner[1]
    for text, role in _parts(answer):
        color = ROLES.get(role, QUIET if role == "verdict" else TEXT)
        shown, room = text, corner[0] + width - left
        while shown and large.getlength(shown + "…") > room:
            shown = shown[: min(len(shown) - 1, int(room / 5))]
        draw.text((left, top), shown if shown == text else shown + "…", color, large)
        length = large.getlength(shown)
        if role in ROLES and shown:
            draw.line([(left, top + _ROLE_BELOW), (left + length, top + _ROLE_BELOW)], color, 2)
            draw.text((left + length / 2, top + _ROLE_BELOW + 3), role, color, small, "ma")
        if shown != text:
            return
        left += length


def _parts(answer: Answer) -> list[tuple[str, str]]:
    """Each stretch of text with its role. The first expanded text may be spaced otherwise than the utterance was."""
    rest, parts = " ".join(answer.expanded_texts[0].split()), [(_VERDICTS[answer.status], "verdict")]
    done = 0
    for mention in sorted(answer.mentions, key=lambda each: each.start):
        text = " ".join(mention.text.split())
        at = rest.rfind(text, done, mention.end)
        if at >= 0:
            parts += [(rest[done:at], ""), (text, mention.role)]
            done = at + len(text)
    return [*parts, (rest[done:], "")]
