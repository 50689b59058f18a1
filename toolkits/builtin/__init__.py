"""Each module or package here is a toolkit, and its public functions are the tools."""
