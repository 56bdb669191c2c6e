"""Sends toolgap's requests again and parses the replies: no tools, guard, scoring or store."""

import asyncio
import json
import sys
from itertools import cycle, islice
from pathlib import Path

import aiohttp


async def main(url, requests, episodes, concurrency):
    queue = islice(cycle(json.loads(Path(requests).read_text())), int(episodes))

    async def work():
        for episode in queue:
            for body in episode:
                async with session.post(f"{url}/chat/completions", json=body) as response:
                    await response.json()

    async with aiohttp.ClientSession(raise_for_status=True) as session:
        await asyncio.gather(*(work() for _ in range(int(concurrency))))


asyncio.run(main(*sys.argv[1:]))
