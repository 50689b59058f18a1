"""The clients under test, and the settings that the peers share."""

OPTIONS = {"temperature": 0, "num_ctx": 8192, "num_predict": 384}
MAX_STEPS = 6  # responses to one message; the longest task needs four
