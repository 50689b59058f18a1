"""Making long results, files and chats fit the model's context."""
