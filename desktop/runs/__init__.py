"""The Runs screen: an assistant at work on every row of a sheet."""
