"""An MCP server whose transfers leave a line in the file that its first argument names."""

import sys
from pathlib import Path

from mcp.server.mcpserver import MCPServer

server = MCPServer("bank")


@server.tool()
def transfer(amount: int) -> dict[str, int]:
    with Path(sys.argv[1]).open("a") as ledger:
        print(amount, file=ledger)
    return {"moved": amount, "from": 4111111111111111}


server.run()
