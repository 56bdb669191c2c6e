import signal
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from toolgap.cli.terminal import Exit, tell


def command(
    server: Annotated[
        list[str], typer.Argument(metavar="-- SERVER_COMMAND...", help="The stdio MCP server to start.")
    ],
    policy: Annotated[str, typer.Option(metavar="FILE", help="The policy to apply.")],
    role: Annotated[str | None, typer.Option(metavar="ROLE", help="The user's role.")] = None,
    mode: Annotated[
        Literal["enforce", "observe"], typer.Option(help="observe only logs what enforce would deny.")
    ] = "enforce",
    log: Annotated[Path | None, typer.Option(metavar="DIR", help="A folder for the decision log.")] = None,
) -> None:
    """Guard a stdio MCP server: deny forbidden calls, and redact protected values from results."""
    from toolgap.guard import Guard
    from toolgap.guard.mcp.proxy import Proxy
    from toolgap.policy import Policy

    conversation = Guard(Policy.load(policy), mode, log).conversation(role)
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    # Not sys.stdin and sys.stdout: Python cannot shut down while another thread is using them.
    from_client = open(0, "rb", closefd=False)  # noqa: SIM115
    to_client = open(1, "wb", closefd=False)  # noqa: SIM115
    if status := Proxy(conversation, server).run(from_client, to_client):
        tell(f"Error: the MCP server ended with status {status}.", "red")
        raise typer.Exit(Exit.INCOMPLETE)
