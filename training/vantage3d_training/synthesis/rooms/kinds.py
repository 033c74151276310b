"""Kinds: which labels may wear one another's shapes, and which meshes have that shape."""

# ruff: noqa: E501 - a table, one kind to a line

import re

CLUTTER = "clutter"
"""The kind of every label that is not listed."""

_KINDS = {
    # kind: (labels, a pattern for the names of meshes)
    "chair": ("chair, seat, folded chair", r"(oak |plastic |folding |osaka |cafe |teck )?chair( with cushion| cushion| rounded| modern.*)?"),
    "office chair": ("office chair", r"chair desk"),
    "armchair": ("armchair, sofa chair, recliner chair", r"(\w+ )?armchair|lounge (design )?chair( relax)?|relax chair"),
    "couch": ("couch, sofa, futon, sofa bed", r"(\w+ )?(sofa|couch)( \d seats| corner| long)?|lounge design sofa.*"),
    "stool": ("stool, step stool", r"(bar )?stool( bar.*)?|bar chair"),
    "ottoman": ("ottoman, footrest, footstool", r".*ottoman|puff"),
    "bench": ("bench, piano bench", r"(piano )?bench( cushion.*)?"),
    "table": ("table, dining table, round table", r"(oak|round|wooden.*|black|folding|bar|technical|glass|cafe) table|workbench|table( cross.*| glass| round| cloth| with.*| on.*)?"),
    "coffee table": ("coffee table, end table, side table", r"coffee table|table coffee.*|side table.*"),
    "desk": ("desk", r"(wooden )?desk( table| corner)?|dressing table"),
    "bed": ("bed, mattress, bunk bed, loft bed", r"(iron |child |day |captain's |bunk |hospital |mezzanine )?bed( double| single| bunk)?"),
    "nightstand": ("nightstand", r"bedside table|cabinet bed.*"),
    "cabinet": (
        "cabinet, cabinets, kitchen cabinet, kitchen cabinets, bathroom cabinet, file cabinet, dresser, tv stand, "
        "kitchen island, dishwasher, mini fridge, copier, mailboxes",
        r"(drawers|lower|upper|filing|television|small \w+|bathroom|kitchen) cabinet( drawer| upper.*)?|glass door cabinet|dresser.*|tv stand|island|cabinet television.*",
    ),
    "wardrobe": ("wardrobe, wardrobe closet, wardrobe cabinet, closet", r"wardrobe|cupboard|high cabinet|locked locker|bookcase closed doors"),
    "shelf": ("shelf, bookshelf, bookshelves, organizer shelf, shoe rack, rack", r"(full )?bookcase( open.*| closed( wide)?)?|(vertical )?shelves"),
    "counter": ("counter, kitchen counter, bathroom counter, ledge, windowsill", None),
    "vanity": ("bathroom vanity", r"(double )?vanity|sink cabinet"),
    "sink": ("sink", r"washbasin|small lavatory|sink|bathroom sink.*"),
    "toilet": ("toilet", r"toilets unit|toilet( square)?"),
    "urinal": ("urinal", r"urinal"),
    "bathtub": ("bathtub", r"bath|bathtub"),
    "refrigerator": ("refrigerator", r"refrigerator|(large |kitchen )?fridge( large| small)?"),
    "stove": ("stove, oven", r"(large |kitchen )?stove( electric)?|cooker|(double )?oven"),
    "microwave": ("microwave, toaster oven", r"(kitchen )?microwave|small oven"),
    "range hood": ("range hood", r"(range )?hood( large| modern)?"),
    "washer": ("washing machine, washing machines, clothes dryer, clothes dryers", r".*washing machine|dryer( machine)?|washer"),
    "coffee maker": ("coffee maker", r".*coffee (maker|machine|brewer)"),
    "printer": ("printer", r"inkjet printer.*"),
    "screen": ("monitor, tv", r"tv( 16:9)?|wall flat tv|computer screen|television modern|apple imac 2004"),
    "laptop": ("laptop", r"laptop|apple ibook"),
    "keyboard": ("keyboard", r"computer keyboard"),
    "telephone": ("telephone", r"phone"),
    "lamp": ("lamp, desk lamp, lamp base", r"(desk |little |pedestal vase )?lamp( (round|square) (floor|table))?"),
    "plant": ("plant, potted plant", r"(\w+ )?plant( small\d)?|ficus|yucca|spathiphyllum|flowers|bamboo|bonsai tree|cactus|orchids|tulips|white lily"),
    "radiator": ("radiator, heater", r"radiator"),
    "piano": ("piano", r"\w+ piano"),
    "fan": ("fan", r"(table|rigged) fan"),
    "bin": ("trash can, recycling bin, trash bin, bin, bucket, basket, laundry hamper, laundry basket", r"dustbin|trashcan|bullet trash can|recycling bin|clothes basket"),
    "box": (
        "box, boxes, storage bin, storage container, container, computer tower, tissue box, speaker, "
        "paper towel dispenser, soap dispenser, crate, case, chest, storage box, cd case, toilet seat cover dispenser, water cooler",
        r"(open )?cardboard box.*|box|crate|speaker( small)?|chest|safe|water cooler",
    ),
    "suitcase": ("suitcase, luggage", r"suitcase|briefcase"),
    "bottle": (
        "bottle, cup, toilet paper, paper towel roll, water pitcher, water bottle, fire extinguisher, coffee kettle, candle, vase, jar, thermos, tube",
        r"(wine |beer |spray )?bottle|(coffee |plastic )?(cup|mug)|extinguisher|vase|candle|old jar",
    ),
    "books": ("books, book", r"books"),
    "pillow": ("pillow, cushion, couch cushions", r"pillow.*"),
    "bag": ("backpack, bag, purse, paper bag, duffel bag, ball, hat", r"backpack|handbag|hat|helmet"),
    "clothes": ("clothes, clothing, blanket, jacket, coat, shirt, cloth, bathrobe", r"(hanging|folded) clothes|jacket|suit|dress"),
    "person": ("person", r"(sitting |holding )?(female|male)|(sitting )?(boy|girl)"),
    "bar": ("bar, rail, rod, pipe, handicap bar, hand rail, stair rail, closet rod, shower curtain rod", r"towel rack"),
    "light": ("light, ceiling light", r"ceiling lamp|(hanging|wall|fluorescent) light|pendant lamp|lamp (square ceiling|wall)"),
    "stairs": ("stairs, staircase", r"stairs( open)?"),
    "ladder": ("ladder", r"(small )?step ladder"),
    "column": ("column, pillar", None),
    "guitar": ("guitar, guitar case", r"electric guitar"),
    "bicycle": ("bicycle", r"bicycle|bike"),
    "shoes": ("shoes, shoe", r"sneakers|slippers"),
    "towel": ("towel", r"towel"),
    "curtain": ("curtain, curtains, shower curtain, blinds", r"(shower )?curtain"),
    "picture": ("picture, poster, sign, painting, calendar, bulletin board, decoration, clock", r"frame .*"),
    "board": ("whiteboard, blackboard, board, mirror, projector screen, light switch", None),
    "door": ("door, doors, closet door, closet doors, bathroom stall door, sliding door, cabinet door", r"(exterior )?door"),
    "doorframe": ("doorframe", None),
    "window": ("window", r"(double|double-hung|sliding|turn) window.*"),
    "mat": ("mat, rug, carpet, paper, papers, shower floor, closet floor", r"oriental rug|bathmat|doormat|round carpet|rug .*"),
    "wall": ("wall, closet wall, closet walls, shower wall, shower walls, pantry wall, bath walls, bathroom stall", None),
    "floor": ("floor", None),
    "ceiling": ("ceiling, closet ceiling", None),
    CLUTTER: ("", r"(teddy )?bear|toaster|radio|bowl.*|teapot|mini stereo|(kitchen )?blender|broom|clothes horse|coat rack.*|indoor bike|treadmill|stroller|umbrella|video projector|large pan|knife stand|toilet brush|toilet paper dispenser|pottery|wheelchair|tray"),
}  # fmt: skip
_KIND_OF_LABEL = {label: kind for kind, (labels, _) in _KINDS.items() for label in labels.split(", ")}
_COUSINS = (
    {"chair", "office chair", "armchair"},
    {"table", "desk", "coffee table"},
    {"cabinet", "nightstand", "wardrobe"},
    {"picture", "board"},
    {"towel", "curtain", "clothes"},
    {CLUTTER, "bag", "box", "bottle"},
)

_SYNONYMS = {
    "book": "books", "boxes": "box", "bookshelves": "bookshelf", "cabinets": "cabinet", "carpet": "rug",
    "closet doors": "closet door", "closet walls": "closet wall", "clothing": "clothes", "cups": "cup",
    "curtains": "curtain", "doors": "door", "heater": "radiator", "kitchen cabinet": "kitchen cabinets",
    "luggage": "suitcase", "papers": "paper", "pillar": "column", "pillows": "pillow", "potted plant": "plant",
    "shoe": "shoes", "shower wall": "shower walls", "sofa": "couch", "staircase": "stairs", "trash bin": "trash can",
    "tv monitor": "tv", "washing machines": "washing machine",
}  # fmt: skip

SURFACES = frozenset({"wall", "floor", "ceiling"})
SEATS = frozenset({"chair", "office chair", "armchair", "stool"})
"""Kinds that stand at any angle, and that reach into the boxes of others without touching them."""
LEGGED = SEATS | {"table", "desk", "coffee table", "bed", "couch", "bench"}


def kind_of(label: str) -> str:
    """The kind of an object's label."""
    return _KIND_OF_LABEL.get(label, CLUTTER)


def usual_name(label: str) -> str:
    """The commoner of two labels that mean the same. Kept apart, they would halve each other's probability."""
    return _SYNONYMS.get(label, label)


def kind_of_mesh(name: str) -> str | None:
    """The kind of a mesh, from its name in words; `None` for one of no use indoors."""
    return next((kind for kind, (_, names) in _KINDS.items() if names and re.fullmatch(names, name.lower())), None)


def cousins(kind: str) -> set[str]:
    """The kinds that look enough like `kind` to stand in for it now and then, and itself."""
    return next((family for family in _COUSINS if kind in family), {kind})
