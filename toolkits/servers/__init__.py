"""Toolkits that MCP servers provide."""
