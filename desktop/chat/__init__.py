"""The chat screen: a header, the transcript and the composer."""
