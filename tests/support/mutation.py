"""Files as a bad disk or a bad writer leaves them."""

import re
import struct


def mutate(rng, data):
    """The bytes cut, overwritten, or with a number changed. Half the changes fall in the first 512 bytes."""
    data = bytearray(data)
    at = int(rng.integers(min(len(data), 512) if rng.random() < 0.5 else len(data)))
    match rng.integers(6):
        case 0:
            del data[at:]
        case 1:
            data[at] ^= 1 << rng.integers(8)
        case 2:
            for place in rng.integers(len(data), size=8):
                data[place] = rng.integers(256)
        case 3:
            data[at : at + 4] = struct.pack("<I", rng.choice([0, 10**6, 19_000_000, 2**31 - 1, 2**31, 2**32 - 1]))
        case 4:
            del data[at : at + rng.integers(1, 64)]
        case 5:
            if number := re.compile(rb"\d+").search(data, at):
                data[number.start() : number.end()] = rng.choice([b"0", b"-1", b"19000000", b"1e308", b"9" * 30])
    return bytes(data)
