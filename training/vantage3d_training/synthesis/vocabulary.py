"""The nouns of generated text."""

_SAME_THING = (
    "couch, sofa, settee, loveseat",
    "refrigerator, fridge, freezer, icebox",
    "mini fridge, small fridge, minibar, fridge",
    "trash can, bin, garbage can, trash bin, wastebasket, dustbin, rubbish bin, waste bin, trashcan, "
    "garbage bin, trash",
    "recycling bin, recycle bin, recycling can, recycler",
    "tv, television, telly, tv screen, tv set, flatscreen",
    "monitor, screen, display, computer screen, computer monitor",
    "picture, painting, poster, photo, artwork, photograph, picture frame, wall art",
    "nightstand, bedside table, night stand, night table, bedside cabinet",
    "end table, side table, small table, accent table",
    "coffee table, low table, living room table",
    "table, dining table, tabletop",
    "desk, workstation, writing desk, work table, office desk",
    "chair, seat, dining chair",
    "office chair, desk chair, swivel chair, computer chair, rolling chair, chair",
    "armchair, easy chair, lounge chair, recliner, arm chair, chair",
    "sofa chair, armchair, lounge chair, club chair",
    "stool, bar stool, barstool",
    "ottoman, footstool, footrest, pouf",
    "pillow, cushion, throw pillow",
    "blanket, duvet, quilt, comforter, throw",
    "bed, mattress, bunk, cot",
    "cabinet, cupboard, storage cabinet, sideboard",
    "kitchen cabinet, kitchen cupboard, cupboard, cabinet",
    "kitchen cabinets, cupboards, kitchen cupboards, cabinets, kitchen units",
    "file cabinet, filing cabinet, file drawers",
    "dresser, chest of drawers, drawers, bureau",
    "wardrobe closet, wardrobe, armoire, closet",
    "closet, wardrobe",
    "bookshelf, bookcase, book shelf, bookshelves",
    "shelf, shelves, shelving unit, rack, shelving",
    "sink, basin, washbasin, wash basin",
    "bathroom vanity, vanity, sink cabinet",
    "toilet, loo, wc, commode, lavatory",
    "toilet paper, toilet roll, loo roll, bathroom tissue",
    "bathtub, tub, bath",
    "towel, bath towel, hand towel, washcloth",
    "curtain, drape, drapes, curtains",
    "blinds, shades, window blind",
    "door, doorway, entrance, exit",
    "window, windowpane",
    "lamp, light, table lamp, floor lamp",
    "plant, potted plant, houseplant, pot plant, flowerpot",
    "backpack, rucksack, knapsack, bookbag, school bag",
    "suitcase, luggage, travel case",
    "bag, tote, sack",
    "purse, handbag",
    "box, carton, cardboard box, crate, package, parcel",
    "storage bin, tote, storage box, tub",
    "laundry hamper, hamper, laundry basket, clothes basket",
    "cup, mug, glass, tumbler",
    "bottle, flask, water bottle",
    "shoes, sneakers, footwear, trainers, boots",
    "jacket, coat",
    "clothes, clothing, laundry, garments",
    "telephone, phone, landline",
    "laptop, notebook computer, laptop computer",
    "computer tower, pc, computer, desktop computer",
    "radiator, heater",
    "stove, cooker, range, hob, stovetop, oven",
    "microwave, microwave oven",
    "coffee maker, coffee machine, espresso machine",
    "kitchen counter, countertop, worktop, counter",
    "counter, countertop, worktop",
    "washing machine, washer",
    "whiteboard, white board, dry erase board, marker board",
    "blackboard, chalkboard",
    "bulletin board, notice board, corkboard, pinboard",
    "copier, photocopier, copy machine",
    "mat, rug, carpet",
    "bicycle, bike",
    "stairs, staircase, steps",
    "person, human, man, woman",
    "vacuum cleaner, vacuum, hoover",
    "tv stand, media console, entertainment center",
    "speaker, loudspeaker",
    "column, pillar",
    "book, books, novel, textbook",
    "books, book",
)
SYNONYMS = {name: tuple(others) for name, *others in (line.split(", ") for line in _SAME_THING)}
"""Other words for a label of the object tables."""

_NOT_IN_THE_TABLES = """
    aquarium, anvil, apple, barrel, beanbag, birdcage, blender, cactus, camera, candle, canister, charging dock,
    chess set, conveyor, cooler, crib, dog bed, drill, drone, drum, easel, first aid kit, forklift, fruit bowl,
    gas cylinder, globe, hammer, headphones, helmet, humidifier, jar, juicer, kettle, lantern, lathe, locker,
    mannequin, microscope, mop, oscilloscope, pallet, pan, projector, radio, remote control, robot, router, safe,
    saxophone, scooter, sculpture, server rack, sewing machine, skateboard, stapler, statue, stroller, teapot,
    teddy bear, telescope, thermos, toaster, toolbox, traffic cone, treadmill, tripod, trolley, trophy, turntable,
    umbrella, vase, vending machine, violin, watering can, wheelchair, wine rack, workbench, wrench
"""
RARE_NOUNS = tuple(noun.strip() for noun in _NOT_IN_THE_TABLES.split(","))
"""Stand-ins for a label and its mention alike, so that a model learns to match nouns that it has never seen."""

_WHERE = "[where can i|where do i|somewhere to|a place to|find me a place to|i want to|i need to]"
_WHAT = "[something to|the thing i use to|i need something to|i want to|what can i use to]"
USES = {
    (
        "chair",
        "office chair",
        "armchair",
        "couch",
        "sofa chair",
        "stool",
    ): f"[{_WHERE} sit [|down]|something to sit on]",
    ("bed",): f"[{_WHERE} [sleep|lie down|take a nap]|something to sleep on]",
    ("trash can", "recycling bin"): f"{_WHERE} throw [this away|out the rubbish|away garbage]",
    ("sink",): f"{_WHERE} wash [my hands|the dishes|up]",
    ("refrigerator", "mini fridge"): f"{_WHERE} [keep food cold|get a cold drink|put the milk]",
    ("desk",): f"{_WHERE} [work|study|write|do my homework]",
    ("stove", "oven"): f"{_WHERE} [cook|cook dinner|boil water]",
    ("microwave",): f"{_WHAT} [heat up|warm up|reheat] [food|my lunch|leftovers]",
    ("towel",): f"{_WHAT} dry [my hands|myself|off]",
    ("lamp",): f"{_WHAT} [light the room|get more light|read by]",
    ("tv",): f"{_WHAT} watch [the news|a movie|a film]",
    ("door",): "[the way out|how do i get out|how do i leave the room|the way in]",
}
"""Templates that ask for any object of some labels by what it is for."""


def plural(name: str) -> str:
    if name.endswith("f"):
        return name[:-1] + "ves"
    return name + ("es" if name.endswith(("ch", "sh", "x", "ss")) else "" if name.endswith("s") else "s")


def all_nouns() -> set[str]:
    """Every noun above, and its plural."""
    nouns = {*SYNONYMS, *(other for others in SYNONYMS.values() for other in others), *RARE_NOUNS}
    return nouns | set(map(plural, nouns))
