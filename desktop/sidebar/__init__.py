"""The left column: the chats, and the way to the other screens."""
