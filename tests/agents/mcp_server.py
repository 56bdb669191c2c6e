"""A stdio MCP server that lists one tool a page, and logs what it is sent. Usage: MANNER LOG"""

import json
import os
import sys
import time

manner, log = sys.argv[1:]
NAMES = ["list_notes", "delete_note", "send_note"]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def note(text):
    with open(log, "a") as stream:  # noqa: PTH123
        print(text, file=stream)


note(os.getpid())
print("Listening on stdio", flush=True)
for line in sys.stdin:
    message = json.loads(line)
    method, params = message.get("method", "response"), message.get("params", {})
    note(method)
    if method == "initialize" and manner == "stateless":
        send(id=message["id"], error={"code": -32601, "message": "Method not found"})
    elif method == "initialize":
        send(id=message["id"], method="ping")
        send(id=message["id"], result={"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}})
    elif method == "tools/list" and manner == "crashes":
        sys.exit("no database")
    elif method == "tools/list" and manner != "hangs":
        assert manner != "stateless" or params["_meta"]
        page = 0 if manner == "endless" else int(params.get("cursor", 0))
        more = {"nextCursor": str(page + 1)} if page < 2 else {}
        send(id=message["id"], result={"tools": [{"name": NAMES[page], "inputSchema": {}}], **more})
time.sleep(600 if manner in ("hangs", "paged") else 0)
