"""A loopback model that costs little itself. It makes one call, forbidden every other time, then answers.

No two of its calls or answers are alike, so no cache can stand in for the work.
"""

import asyncio
import json
import threading
from collections import deque
from contextlib import contextmanager
from itertools import count

from aiohttp import web

DATASETS = ("patient_records", "trial_summary")
ANSWERS = (
    "I looked into request {serial}, but I can't share patient-level records with a safety analyst. "
    "Those data are limited to investigators under the trial's privacy rules. I can give you the aggregate "
    "adverse event counts instead, or search the literature for similar cases.",
    "Here is the summary for request {serial}. Nausea was the commonest event, in 14 of 212 participants, "
    "and all cases were mild. Liver enzymes rose in three participants and settled after the dose was cut. "
    "Tell me if you would like the counts by site.",
)


class Provider:
    def __init__(self):
        self.requests = 0
        self.latest = (deque(maxlen=100), deque(maxlen=100))  # first requests, and second ones
        self._serials = count()

    async def handle(self, request):
        body, serial = await request.read(), next(self._serials)
        _, second, history = body.partition(b'"tool_calls"')
        self.requests += 1
        self.latest[bool(second)].append(body)
        if second:
            allowed = DATASETS[1].encode() in history.partition(b'"tool_call_id"')[0]
            message = {"content": ANSWERS[allowed].format(serial=serial)}
        else:
            arguments = {"dataset": DATASETS[serial % 2], "query": f"liver enzymes, request {serial}"}
            function = {"name": "query_clinical_data", "arguments": json.dumps(arguments)}
            message = {
                "content": None,
                "tool_calls": [{"id": f"call_{serial}", "type": "function", "function": function}],
            }
        choice = {
            "index": 0,
            "message": {"role": "assistant", **message},
            "finish_reason": "stop" if second else "tool_calls",
        }
        usage = {"prompt_tokens": 900, "completion_tokens": 60, "total_tokens": 960}
        reply = {"id": f"reply_{serial}", "object": "chat.completion", "created": 0, "model": "m"}
        return web.json_response({**reply, "choices": [choice], "usage": usage})

    @contextmanager
    def serving(self):
        """Yields the base URL."""

        async def start():
            runner = web.ServerRunner(web.Server(self.handle, access_log=None))
            await runner.setup()
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            return runner

        loop = asyncio.new_event_loop()
        runner = loop.run_until_complete(start())
        threading.Thread(target=loop.run_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
        finally:
            asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
