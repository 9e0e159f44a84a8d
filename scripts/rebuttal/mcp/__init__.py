"""The `devils-advocate` MCP server."""
