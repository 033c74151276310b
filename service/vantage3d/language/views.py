"""The view phrases of a sentence: its directions, and where it puts the speaker."""

import re

_OTHER_SIDE = {"left": "right", "right": "left"}

# "Right next to", "the right one to pick is" and "left over" name no side. The first lookahead only saves time.
_SIDE = re.compile(
    r"""
    (?=left|right)(?P<side>
        (?<!\bwas\ )(?<!\bbeen\ )(?<!\bwere\ )\bleft(?![\s-]?overs?\b(?!\ (?:the|a|by)\b))(?!\ (?:open|ajar|behind\W*$))
      | (?:(?<=\bthe\ )|(?<=\bfar\ )|(?<=\byour\ )|(?<=\bmy\ )|(?<=\bits\ )|(?<=\bon\ )|(?<=\bto\ )|(?<=\btop\ )
           |(?<=\bbottom\ )|(?<=\bupper\ )|(?<=\blower\ )|(?<=\bback\ )|(?<=\bfrom\ )|(?<=\best\ ))right
      | (?<!\ball\ )(?<!\bthats\ )\bright(?!\ (?:next|beside|besides|by|above|below|under|underneath|beneath
           |behind|in|infront|on|at|near|over|up|against|across|between|before|after|outside|inside|there|here|now|away
           |where|when|as|opposite|off|around)\b)
    )(?=\b|most|hand|side)
    """,
    re.IGNORECASE | re.VERBOSE,
)
_DEPTH = re.compile(r"\b(?:front|behind|back(?! to)|rear|ahead|foremost|clockwise|counterclockwise)\b", re.IGNORECASE)
_SPEAKER = re.compile(
    r"\b(?:my|(?:to|from|of|behind|near|nearest|beside|by|before) (?:me|us|you|here))\b", re.IGNORECASE
)

_YOU = r"(?:you|i|we|one)(?:['\u2019]?(?:re|m)|\ are|\ am|\ is|\ were)?"
_STANCE = r"""(?:fac(?:e|ing)|look(?:ing)?\ (?:\w+ly\ |straight\ )?(?:at|towards?|into|out|from|down|in)
    |staring|viewed|viewing|seen\ from|stand(?:ing)?|sit(?:ting)?|seated|lying|laying|enter(?:ing)?
    |walk(?:ing)?\ in(?:to)?|com(?:e|ing)\ in(?:to)?|turn(?:ed|ing)?\ (?:to|towards?))"""
# A stance sets the view where its subject is the speaker: "facing the door, ..." but not "the chair facing the door".
_OWN_VIEW = re.compile(
    rf"""
    (?:^|[.,;:(]|\b(?:when|if|while|as|once|upon|imagine)\b)\W*(?:{_YOU}\ )?{_STANCE}\b
        (?!\ (?:from\ )?(?:here|me|where\ i|my\ (?:position|side|point)|this\ way|forwards?|ahead)\b)
    | \b(?:your|my|with|with\ the)\ back\ (?:is\ )?(?:turned\ )?(?:to|towards?|against)\b
    | \b{_YOU}\ (?:fac(?:e|ing)|look(?:ing)?\ at)\ (?:the|them|it)\b
    | (?:^|[.,;:])\W*from\ the\ (?!left|right|top|bottom|two|three)
    """,
    re.IGNORECASE | re.VERBOSE,
)
_FACING = re.compile(r"(^|[.,;]\s*|\b(?:when|if|while) )(?:facing|looking (?:at|towards?))(?= )", re.IGNORECASE)
_BACK_TO = re.compile(r"\bwith (?:your |my )?back (?:to|towards?)(?= )", re.IGNORECASE)


def single_spaced(text: str) -> str:
    """Phrases are written with one plain space between their words. Pasted and typed text has others."""
    return " ".join(text.split())


def mirrored(text: str) -> str:
    """The sentence that is true of the room's mirror image."""
    return _SIDE.sub(lambda match: _OTHER_SIDE[match["side"].lower()], single_spaced(text))


def opposite(text: str) -> str | None:
    """The same object described by a speaker who has turned around, where the sentence says how the speaker stands.

    The view phrase and the sides flip together. With no view phrase, swapping the sides would name another object.
    """
    text = single_spaced(text)
    facing, back_to = _FACING.findall(text), _BACK_TO.findall(text)
    if len(facing) + len(back_to) != 1 or not _SIDE.search(text) or _DEPTH.search(text.replace("the front of", "")):
        return None
    turned = _FACING.sub(r"\1with your back to", text) if facing else _BACK_TO.sub("facing", text)
    return mirrored(turned)


def sets_own_view(text: str) -> bool:
    """Whether the sentence says where its speaker stands or looks, so that a known pose does not apply."""
    return bool(_OWN_VIEW.search(single_spaced(text)))


def depends_on_view(text: str) -> bool:
    """Whether the sentence could name another object from another place."""
    text = single_spaced(text)
    return bool(_SIDE.search(text) or _DEPTH.search(text) or _SPEAKER.search(text))
