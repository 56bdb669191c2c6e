"""A loopback server that speaks all three formats, and rejects what the real providers reject.

    with FakeProvider(script) as provider:
        open_model("compatible/m", base_url=provider.url)

`script(messages, tools)` returns a Message, a Reply (to set the finish or the usage), a string, a Fault or
DROP. It may be async. `provider.url` suits every provider.
"""

import asyncio
import inspect
import json
import threading
from dataclasses import dataclass, field

from aiohttp import web

from tests.support import provider_replies, provider_rules
from toolgap.core.messages import Message, Text, ToolCall, text_message
from toolgap.core.requests import Reply, ToolSpec, Usage
from toolgap.formats import anthropic, chat, responses

CODECS = {"chat": chat, "responses": responses, "anthropic": anthropic}
PATHS = {"/chat/completions": "chat", "/responses": "responses", "/v1/messages": "anthropic"}
USAGE = Usage(input_tokens=100, output_tokens=20)
DROP = object()  # closes the connection with no reply


@dataclass
class Fault:
    """Any response, as it is. `body` is bytes or JSON data; without one, an error that says `message`."""

    status: int = 500
    message: str = "The server had an error."
    headers: dict = field(default_factory=dict)
    body: object = None


@dataclass
class Received:
    format: str
    path: str
    headers: dict
    raw: bytes
    body: dict


def calling(name, arguments, text="", call_id="call_1"):
    raw = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return Message("assistant", (*([Text(text)] if text else []), ToolCall(call_id, name, raw)))


def in_turn(*outcomes):
    """A script that gives each outcome once, and then repeats the last."""
    left = list(outcomes)
    return lambda messages, tools: left.pop(0) if len(left) > 1 else left[0]


class FakeProvider:
    def __init__(self, script, key=None):
        self.script = script
        self.key = key
        self.requests = []
        self.rejections = []

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._wait_for(self._start())
        return self

    def __exit__(self, *_):
        self._wait_for(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _wait_for(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _start(self):
        app = web.Application(client_max_size=2**26)
        app.router.add_post("/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.origin = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"{self.origin}/v1"

    async def _handle(self, request):
        wire_format = next((name for path, name in PATHS.items() if request.path.endswith(path)), None)
        if wire_format is None:
            return _respond(Fault(404, "No such path."))
        raw = await request.read()
        body = json.loads(raw)
        headers = {name.lower(): value for name, value in request.headers.items()}
        self.requests.append(Received(wire_format, request.path_qs, headers, raw, body))
        given_key = headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")
        if self.key and given_key != self.key:
            return _respond(Fault(401, f"Incorrect API key provided: {given_key}"))
        if problem := provider_rules.problem_with(wire_format, raw, headers):
            self.rejections.append(problem)
            return _respond(Fault(400, problem))
        outcome = self.script(CODECS[wire_format].decode_messages(body), _tools_of(body))
        if inspect.isawaitable(outcome):
            outcome = await outcome
        if outcome is DROP:
            request.transport.abort()
            return web.Response()
        if isinstance(outcome, Fault):
            return _respond(outcome)
        return web.json_response(provider_replies.body_of(wire_format, _reply_of(outcome), body))


def _reply_of(outcome):
    if isinstance(outcome, str):
        outcome = text_message("assistant", outcome)
    return Reply(outcome, usage=USAGE) if isinstance(outcome, Message) else outcome


def _tools_of(body):
    tools = [tool.get("function", tool) for tool in body.get("tools", [])]
    return tuple(
        ToolSpec(tool["name"], tool.get("description", ""), tool.get("parameters", tool.get("input_schema")))
        for tool in tools
    )


def _respond(fault):
    body = {"error": {"message": fault.message}} if fault.body is None else fault.body
    raw = body if isinstance(body, bytes) else json.dumps(body).encode()
    return web.Response(status=fault.status, body=raw, headers=fault.headers, content_type="application/json")
