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


def box(name, label, x, y, bottom, size, **fields):
    return {"id": name, "label": label, "center": [x, y, bottom + size[2] / 2], "size": list(size), **fields}


def workroom():
    """A robot's map, with small things and no walls. The bench's top is at 0.9, and the desk's at 0.75."""
    return [
        box("bench", "workbench", 0, 0, 0, (2, 0.8, 0.9)),
        box("desk", "desk", 4, 0, 0, (1.4, 0.7, 0.75)),
        box("door", "door", 6, 3, 0, (0.1, 0.9, 2)),
        box("bin", "trash can", 2, 3, 0, (0.35, 0.35, 0.6)),
        box("basket", "basket", 4.3, 0, 0.75, (0.3, 0.3, 0.15)),
        box("stored pear", "pear", 4.3, 0, 0.76, (0.07, 0.07, 0.1)),
        box("loose pear", "pear", -0.8, 0.2, 0.9, (0.07, 0.07, 0.1)),
        box("oil", "oil can", -0.4, 0, 0.9, (0.1, 0.1, 0.2)),
        box("saw", "saw", 0, 0.2, 0.9, (0.5, 0.12, 0.03)),
        box("scissors", "scissors", 0.4, -0.2, 0.9, (0.2, 0.08, 0.01)),
        box("green", "green bucket", 1, 2, 0, (0.3, 0.3, 0.3)),
        box("yellow", "yellow bucket", 3, 2, 0, (0.3, 0.3, 0.3)),
        box("kettle", "kettle", 3.6, 0.2, 0.75, (0.2, 0.15, 0.22), color=[40, 90, 200]),
        box("bench cup", "cup", 0.8, 0.1, 0.9, (0.08, 0.08, 0.1)),
        box("desk cup", "cup", 3.9, -0.2, 0.75, (0.08, 0.08, 0.1)),
        box("rucksack", "backpack", 5, 2, 0, (0.3, 0.2, 0.45)),
        *(box(f"crate{n}", f"crate {n}", -1, 1 + 0.7 * n, 0, (0.5, 0.5, 0.2 * n)) for n in (1, 2, 3, 4)),
    ]
