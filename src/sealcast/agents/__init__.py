"""The forecaster's side: the client, the as-of layer, the LLM agent and the MCP server."""
