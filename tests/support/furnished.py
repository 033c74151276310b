"""A furnished room as a caller's boxes."""


def thing(name, label, center, size, color=(120, 110, 100)):
    return {"id": name, "label": label, "center": center, "size": size, "color": color}


def living_room():
    """Five by five metres. Seen from the middle, the chairs stand in a row under the window."""
    return [
        thing("floor", "floor", [0, 0, 0], [5, 5, 0.04]),
        *(thing(f"x{side}", "wall", [2.5 * side, 0, 1.25], [0.1, 5, 2.5]) for side in (-1, 1)),
        *(thing(f"y{side}", "wall", [0, 2.5 * side, 1.25], [5, 0.1, 2.5]) for side in (-1, 1)),
        thing("window", "window", [0, 2.45, 1.5], [1.8, 0.1, 1.1]),
        thing("door", "door", [1.5, -2.45, 1], [0.9, 0.1, 2]),
        thing("left", "chair", [-1, 1.9, 0.45], [0.5, 0.5, 0.9], (170, 30, 30)),
        thing("middle", "chair", [0, 1.9, 0.45], [0.5, 0.5, 0.9], (30, 30, 30)),
        thing("right", "chair", [1, 1.9, 0.45], [0.5, 0.5, 0.9], (30, 30, 30)),
        thing("couch", "couch", [-2, -0.8, 0.4], [0.9, 2, 0.8]),
        thing("fridge", "refrigerator", [2.1, 1.2, 0.9], [0.7, 0.7, 1.8]),
        thing("big bin", "trash can", [2.1, -2, 0.4], [0.45, 0.45, 0.8]),
        thing("small bin", "trash can", [-1.9, 0.6, 0.15], [0.25, 0.25, 0.3]),
    ]
