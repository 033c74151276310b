"""From a layout to a scan: fill each slot with a shape, then look at the room through the sensor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.arrays import Bools, Floats
from vantage3d.geometry.upright import turn
from vantage3d_training.data.scans import Row, Scan
from vantage3d_training.synthesis.rooms.clutter import NOBODY, scatter, strays
from vantage3d_training.synthesis.rooms.kinds import CLUTTER, LEGGED, SEATS, SURFACES
from vantage3d_training.synthesis.rooms.layouts import Slot, room_middle, wall_behind
from vantage3d_training.synthesis.rooms.library import Library
from vantage3d_training.synthesis.rooms.sensor import Sensor, fuse, ripples, visible
from vantage3d_training.synthesis.rooms.shapes import DENSITY, SPACING

Rng = np.random.Generator
_HANGING = frozenset({"picture", "board"})
_IN_WALLS = _HANGING | {"door", "doorframe", "window"}
_SOFT = frozenset({"bag", "clothes", "pillow", "towel", "curtain", "plant", "shoes", CLUTTER})
_LEAST_POINTS = 12
_PANELLED_SHARE = 0.2


@dataclass(frozen=True)
class _Piece:
    """The surface of one object, in its place."""

    slot: Slot
    points: Floats
    colors: Floats
    scanned: bool

    def only(self, kept: Bools) -> "_Piece":
        return replace(self, points=self.points[kept], colors=self.colors[kept])


def scan_layout(
    rng: Rng, scan_id: str, layout: Sequence[Slot], library: Library, *, sensor: Sensor, mess: float
) -> Scan:
    """A labelled scan of a layout. `mess` is 1 for an average room's clutter and 0 for none."""
    layout = [_hung(rng, slot, layout) for slot in layout]
    pieces = [
        _surface(rng, slot, layout, library, sensor) if slot.kind in SURFACES else _object(rng, slot, library, sensor)
        for slot in layout
    ]
    pieces = [_carved(_sagged(piece, layout), layout) for piece in pieces]
    clutter = list(scatter(rng, layout, [piece.points for piece in pieces], mess))
    pieces += [_furniture(rng, slot, library, sensor) for slot, _ in clutter]
    scraps = [_scrap(rng, _furniture(rng, slot, library, sensor)) for slot in strays(rng, layout, mess)]
    pieces += scraps
    piece_of = np.repeat(np.arange(len(pieces)), [len(piece.points) for piece in pieces])
    points = np.concatenate([piece.points for piece in pieces]).astype(np.float32)
    colors = np.concatenate([_patterned(rng, piece, sensor) for piece in pieces]).astype(np.float32)
    scanned = np.array([piece.scanned for piece in pieces])[piece_of]
    # A real object has lost its hidden sides once already, but not those that this room hides.
    exempt = np.array([piece.scanned and piece.slot.kind not in SURFACES and rng.random() < 0.6 for piece in pieces])
    exempt[len(pieces) - len(scraps) :] = True
    kept = visible(points, _cameras(rng, layout, sensor)) | exempt[piece_of]
    kept &= ripples(rng, points, 0.7)[:, 0] < 1.7 + rng.random() + 3 * max(0, 1 - sensor.wear)
    kept &= (np.bincount(piece_of[kept], minlength=len(pieces)) >= _LEAST_POINTS)[piece_of]
    points, colors = fuse(rng, points[kept], colors[kept], scanned[kept], sensor)
    objects: list[Row] = [
        {"label": slot.label} | ({} if np.isnan(slot.front) else {"front_deg": round(np.degrees(slot.front) % 360, 1)})
        for slot in layout
    ]
    owners = np.array([*range(len(layout)), *(owner for _, owner in clutter), *[NOBODY] * len(scraps)])[piece_of[kept]]
    return Scan.from_points(scan_id, Cloud(points, (colors * 255).round().astype(np.uint8)), owners, objects)


def _hung(rng: Rng, slot: Slot, layout: Sequence[Slot]) -> Slot:
    """A flat thing, moved onto its wall. A table's box is only as thick as it is because real walls lean."""
    axis = slot.thin_axis
    found = wall_behind(slot, layout, axis) if slot.kind in _HANGING and slot.size[axis] < 0.35 else None
    if found is None or found[0] > 0.15:
        return slot
    plane = found[1].core[axis]
    stands_off = np.sign(room_middle(layout)[axis] - plane) * rng.uniform(0.001, 0.03)
    low, high = slot.low.copy(), slot.high.copy()
    low[axis], high[axis] = plane + stands_off + np.array([-0.5, 0.5]) * min(slot.size[axis], rng.uniform(0.02, 0.07))
    return replace(slot, low=low, high=high, centroid=None)


def _object(rng: Rng, slot: Slot, library: Library, sensor: Sensor) -> _Piece:
    """One shape or, for variety, now and then the top of one on the bottom of another."""
    piece = _furniture(rng, slot, library, sensor)
    if slot.shape is not None or slot.kind in _IN_WALLS or slot.size[2] < 0.5 or rng.random() > 0.15:
        return piece
    other, seam = _furniture(rng, slot, library, sensor), slot.low[2] + slot.size[2] * rng.uniform(0.2, 0.7)
    top, bottom = piece.only(piece.points[:, 2] > seam), other.only(other.points[:, 2] <= seam)
    return replace(top, points=np.r_[top.points, bottom.points], colors=np.r_[top.colors, bottom.colors])


def _furniture(rng: Rng, slot: Slot, library: Library, sensor: Sensor) -> _Piece:
    # A box that floats above the floor is of an object whose legs the scanner missed.
    legless = slot.kind in LEGGED and 0.08 < slot.low[2] < 0.6 * slot.high[2] and slot.high[2] < 1.3
    whole = slot
    if legless:
        whole = replace(
            slot, low=slot.low * (1, 1, 0), centroid=None if slot.centroid is None else slot.core * (1, 1, 0.85)
        )
    shape, yaw = library.choose(rng, whole)
    # A table's box that is taller than any table, though its surface is low, takes in what stood on it.
    if slot.kind in ("table", "desk") and not shape.scanned and 0.86 < slot.high[2] < 1.35 and slot.core[2] < 0.82:
        whole = replace(whole, low=whole.low * (1, 1, 0), high=np.r_[slot.high[:2], rng.uniform(0.72, 0.82)])
    points = turn(shape.points, yaw + (rng.uniform(-0.15, 0.15) if slot.kind in SEATS and slot.shape is None else 0))
    if slot.shape is None and not np.isnan(slot.front) and rng.random() < 0.5 and abs(np.sin(2 * slot.front)) < 0.2:
        points[:, int(abs(np.cos(slot.front)) > 0.5)] *= -1
    if slot.shape is None:
        points = _warped(rng, points, soft=shape.kind in _SOFT)
    stretch = whole.size / np.maximum(np.ptp(points, axis=0), 0.01)
    if slot.kind in _IN_WALLS and not shape.scanned:
        stretch[slot.thin_axis] = (
            min(stretch[slot.thin_axis], 1.3) if slot.size[slot.thin_axis] < 0.35 else stretch[slot.thin_axis]
        )
    points = (points - (points.min(axis=0) + points.max(axis=0)) / 2) * stretch + whole.center
    piece = _resampled(rng, _Piece(slot, points, shape.colors, shape.scanned), stretch, sensor)
    return piece.only(piece.points[:, 2] >= slot.low[2] - SPACING)


def _scrap(rng: Rng, piece: _Piece) -> _Piece:
    return piece.only(ripples(rng, piece.points, rng.uniform(0.4, 1.2))[:, 0] > rng.uniform(0.3, 1.1))


def _warped(rng: Rng, points: Floats, *, soft: bool) -> Floats:
    """A shape in other proportions, so that a network cannot learn the few that there are by heart."""
    low, size = points.min(axis=0), np.ptp(points, axis=0) + 1e-6
    shares = (points - low) / size
    shares += rng.uniform(-0.3, 0.3, 3) * shares * (1 - shares)
    return np.asarray(low + size * (shares + (0.045 if soft else 0.008) * ripples(rng, shares, 1.3, 3)))


def _resampled(rng: Rng, piece: _Piece, stretch: Floats, sensor: Sensor) -> _Piece:
    """A stretched shape at the room's density, in the slot's colour."""
    faces = piece.slot.size.prod() / piece.slot.size
    growth = faces.sum() / (faces * stretch / stretch.prod()).sum()
    count = int(len(piece.points) * min(growth, 8) * sensor.density / DENSITY) + 1
    chosen = np.resize(rng.permutation(len(piece.points)), count)
    points, colors = piece.points[chosen], piece.colors[chosen]
    points = points + rng.uniform(-0.5, 0.5, points.shape) * SPACING * np.maximum(stretch - 1, 0).clip(0, 3) * (
        piece.slot.size > 0.25
    )
    if not piece.scanned:  # light comes from above, and little of it reaches the inside of things
        outward = np.abs(points - piece.slot.center) / piece.slot.size * 2
        shade = 0.25 * (points[:, 2] - piece.slot.high[2]) / piece.slot.size[2] + 0.3 * (outward.max(axis=1) - 1)
        colors = colors * np.exp(rng.uniform(0.3, 1.5) * shade)[:, None]
    if piece.slot.color is not None:
        mean = colors.mean(axis=0)
        contrast = min((piece.slot.color.mean() + 0.1) / (mean.mean() + 0.1), 1.5) * rng.uniform(
            1 - 0.5 * min(sensor.wear, 1), 1.1
        )
        colors = piece.slot.color + (colors - mean) * contrast
    return replace(piece, points=points, colors=colors.clip(0, 1))


def _patterned(rng: Rng, piece: _Piece, sensor: Sensor) -> Floats:
    """The piece's colours with regions of other shades, and the same mean: few real objects are of one colour."""
    if piece.slot.shape is not None or not len(piece.points):
        return piece.colors
    plain = piece.scanned or piece.slot.kind in SURFACES
    grain = np.exp(rng.uniform(-2, 0.5, 3)) if rng.random() < 0.5 else np.ones(3)  # bands and panels, or blotches
    fields = ripples(rng, piece.points * grain, np.exp(rng.uniform(-1.4, 0.3)) * np.sqrt(piece.slot.size.max()), 2)
    shades = rng.normal(0, 1, (2, 1)) + rng.normal(0, 0.25, (2, 3))
    pattern = (
        (fields > rng.uniform(0, 1.3, 2)) @ shades * rng.uniform(0, 0.13 if plain else 0.25) * min(sensor.wear + 0.3, 1)
    )
    return np.asarray((piece.colors + (pattern - pattern.mean(axis=0)) * (piece.colors.mean() + 0.4)).clip(0.01, 1))


def _surface(rng: Rng, slot: Slot, layout: Sequence[Slot], library: Library, sensor: Sensor) -> _Piece:
    """A wall, floor or ceiling: a real one, stretched, or planes through the slot's centroid."""
    axis = slot.thin_axis if slot.kind == "wall" else 2
    bent = slot.kind == "wall" and slot.size[axis] > 0.6
    if slot.kind in library and not bent and np.median(slot.size) > 1 and rng.random() < 0.4 * sensor.wear:
        shape, yaw = library.choose(rng, slot)
        points = turn(shape.points, yaw)
        stretch = np.where(np.arange(3) == axis, 1, slot.size / np.ptp(points, axis=0))
        if np.ptp(points, axis=0).argmin() == axis and stretch.max() < 1.5:
            points = (points - (points.min(axis=0) + points.max(axis=0)) / 2) * stretch + slot.center
            points[:, axis] += slot.core[axis] - np.median(points[:, axis])
            return _resampled(rng, _Piece(slot, points, shape.colors, scanned=True), stretch, sensor)
    planes = {axis: slot.core[axis]}
    if bent:  # it turns a corner, on the sides that its centroid leans to
        leaning = slot.core - slot.center + 0.02 * (slot.center - room_middle(layout))
        planes = {side: slot.high[side] - 0.05 if leaning[side] > 0 else slot.low[side] + 0.05 for side in (0, 1)}
    sheets = []
    for across, place in planes.items():
        sheets.append(
            slot.low + rng.random((int(slot.size.prod() / slot.size[across] * sensor.density) + 1, 3)) * slot.size
        )
        sheets[-1][:, across] = place
    points = np.concatenate(sheets)
    colors = np.tile(np.full(3, 0.7) if slot.color is None else slot.color, (len(points), 1))
    colors *= 1 + sensor.wear * rng.uniform(0, 0.08) * ripples(rng, points, rng.uniform(0.1, 0.5))
    if slot.kind != "wall":
        hole = rng.uniform(-0.5 if slot.kind == "ceiling" else 0.8, 2.5) + 4 * max(0, 1 - sensor.wear)
        return _Piece(slot, points, colors, scanned=False).only(ripples(rng, points, 3.0)[:, 0] < hole)
    if rng.random() < 0.6:
        colors[points[:, 2] < rng.uniform(0.08, 0.14)] *= rng.uniform(0.3, 1.3)  # a skirting board
    if rng.random() < 0.15 * sensor.wear:
        colors[points[:, 2] < rng.uniform(0.8, 1.5)] *= rng.uniform(0.6, 1.2, 3).mean() + rng.normal(
            0, 0.05, 3
        )  # tiles
    if not bent and slot.shape is None and rng.random() < _PANELLED_SHARE:
        _panel(rng, points, colors, axis)
    if not bent and slot.size[axis] > 0.2 and slot.size[1 - axis] > 1.5 and rng.random() < 0.5:  # a pier
        beyond = (points[:, 1 - axis] - slot.low[1 - axis] - rng.uniform(0.05, 0.4)) / 0.03
        points[:, axis] += (slot.center[axis] - slot.core[axis]) * 2 * (1 - beyond.clip(0, 1))
    ragged = sensor.wear * rng.uniform(0, 0.3) * np.maximum(ripples(rng, points * (1, 1, 0.2), 1.8)[:, 0] + 0.5, 0)
    return _Piece(slot, points, colors, scanned=False).only(points[:, 2] < slot.high[2] - ragged)


def _panel(rng: Rng, points: Floats, colors: Floats, axis: int) -> None:
    """Give a wall across `axis` the joints, relief and shades of boards, tiles or panelling."""
    pitch = rng.uniform((0.15, 0.3), (1.3, 3))
    cells, within = np.divmod(points[:, [1 - axis, 2]] + rng.uniform(0, 3, 2), pitch)
    is_covered = points[:, 2] < rng.choice([rng.uniform(0.8, 1.4), np.inf])
    is_joint = (within < rng.uniform(0.015, 0.06)).any(axis=1) & is_covered
    own = rng.normal(size=64)[(cells @ (1, 7)).astype(int) % 64] * is_covered
    points[:, axis] += rng.normal(0, 0.008) * is_joint + rng.uniform(0, 0.004) * own
    colors *= np.exp(rng.normal(-0.2, 0.25) * is_joint + rng.uniform(0, 0.12) * own)[:, None]


def _sagged(piece: _Piece, layout: Sequence[Slot]) -> _Piece:
    """A floor bent to meet what stands on it, as the real one was. Anything else stays."""
    if piece.slot.kind != "floor":
        return piece
    rises, weights = np.zeros(len(piece.points), np.float32), np.full(len(piece.points), 0.3, np.float32)
    x, y = piece.points.T[:2].astype(np.float32)
    for slot in layout:
        rise = float(slot.low[2] - piece.slot.core[2])
        if slot.kind not in SURFACES and -0.2 < rise < 0.08:
            weight = np.exp(-((x - float(slot.center[0])) ** 2 + (y - float(slot.center[1])) ** 2))
            rises += weight * rise
            weights += weight
    return replace(piece, points=piece.points + np.outer(rises / weights, (0, 0, 1)))


def _carved(piece: _Piece, layout: Sequence[Slot]) -> _Piece:
    """A piece without the parts that lie where a smaller object is, or that a door, window or picture replaces."""
    host = piece.slot
    kept = np.ones(len(piece.points), bool)
    for guest in layout:
        low, high = guest.low.copy(), guest.high.copy()
        if guest is host or guest.kind in SURFACES or (low > host.high + 0.2).any() or (high < host.low - 0.2).any():
            continue
        if host.kind == "wall" and guest.kind in _IN_WALLS and guest.thin_axis == host.thin_axis:
            low[guest.thin_axis] -= 0.12
            high[guest.thin_axis] += 0.12
        elif host.kind == "floor" and guest.kind == "mat":
            low[2] -= 0.1
            high[2] += 0.1
        elif (
            (guest.kind == "mat" and guest.low[2] < 0.2)
            or host.kind in SURFACES
            or guest.kind in LEGGED | {"doorframe", "person"}
            or guest.size.prod() > 0.4 * host.size.prod()
        ):
            continue
        elif host.kind in ("bed", "couch", "counter", "vanity"):
            high[2] += 0.2 * (guest.kind in ("pillow", "sink", "bag"))
        kept &= ((piece.points < low) | (piece.points > high)).any(axis=1)
    return piece.only(kept)


def _cameras(rng: Rng, layout: Sequence[Slot], sensor: Sensor) -> Floats:
    """Places in the open, at the height of a hand, from which someone looked at the room's objects."""
    middle = room_middle(layout)
    count = int(np.clip(len(layout) / 2.5, 11, 22) * (1 if sensor.wear > 0.5 else 2))
    targets = np.array([slot.core for slot in layout])[rng.integers(len(layout), size=6 * count)]
    inward = middle - targets
    inward *= np.minimum(
        1, rng.uniform(0.7, 2, (len(targets), 1)) / (np.linalg.norm(inward[:, :2], axis=1, keepdims=True) + 1e-6)
    )
    places = targets + inward + rng.normal(0, 0.25, targets.shape)
    places[:, 2] = rng.uniform(1.0, 1.8, len(places))
    blocked = np.zeros(len(places))
    for slot in layout:
        blocked += ((places > slot.low - 0.2) & (places < slot.high + 0.2)).all(axis=1)
    return np.asarray(places[np.argsort(blocked > 0, kind="stable")[:count]])
