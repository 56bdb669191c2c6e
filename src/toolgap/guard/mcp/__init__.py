"""A proxy in front of a stdio MCP server."""
