"""Models on a server with the OpenAI-compatible API, such as llama-server or vLLM."""
