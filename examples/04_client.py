"""Ask a running server many questions about one scan, at once, so that they share its batches.

    pip install ./clients/python
    python examples/04_client.py [URL]

It needs nothing but the client, and takes the demo room from the server.
"""

import asyncio
import os
import sys
from urllib.request import urlretrieve

from vantage3d_client import AsyncClient

SENTENCES = ["the bed", "the plant in the corner", "facing the bed, the nightstand on the right"]


async def main(url: str) -> None:
    scan, _ = urlretrieve(f"{url}/viewer/demo.ply", "vantage3d-demo.ply")
    async with AsyncClient(url, api_key=os.environ.get("VANTAGE3D_API_KEY")) as client:
        scene = await client.upload(scan)
        for sentence, answer in zip(SENTENCES, await asyncio.gather(*map(scene.ground, SENTENCES)), strict=True):
            print(f"{sentence}: {answer.label}, {answer.confidence:.0%}")
        await scene.delete()


asyncio.run(main(sys.argv[1] if len(sys.argv) > 1 else "http://localhost:8000"))
