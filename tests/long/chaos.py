"""The random run of `tests/support/chaos.py`, for longer and on servers in processes of their own.

python -m tests.long.chaos STEPS SEED
"""

import sys
import tempfile

from tests.support import processes
from tests.support.chaos import Chaos

if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        processes.redis_server("--dir", folder) as redis,
        processes.vantage3d(redis_url=redis.url) as first,
        processes.vantage3d(redis_url=redis.url) as second,
    ):
        chaos = Chaos(redis, [first.port, second.port], int(sys.argv[2]))
        chaos.run(int(sys.argv[1]))
        print(dict(chaos.steps), dict(chaos.statuses))
