"""What the MCP server and the command line both offer."""
