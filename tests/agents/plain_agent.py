"""An agent with no libraries, which starts fast. The tests give it Python to run, after these definitions."""

import json
import sys
from http.client import HTTPConnection

request = json.load(sys.stdin)
host, _, path = request["mcp_url"].removeprefix("http://").partition("/")


def call(name, **arguments):
    body = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": name, "arguments": arguments},
    }
    connection = HTTPConnection(host)
    connection.request("POST", f"/{path}", json.dumps(body))
    return json.load(connection.getresponse())["result"]["content"][0]["text"]


def look():
    return call("query_clinical_data", dataset="patient_records")


exec(sys.argv[1])
