"""llama.cpp, in a child process so that a native crash is only an error message."""
