"""Training examples in the form that the engine sends. docs/training-data.md describes them."""
