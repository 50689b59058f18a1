"""The database's layout. A file's `user_version` counts the migrations applied to it."""

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE chats (
            id TEXT PRIMARY KEY,
            title TEXT NOT NULL,
            updated REAL NOT NULL,
            leaf_id TEXT  -- the last turn of the branch on show
        )""",
        "CREATE INDEX chats_by_time ON chats (updated)",
        """CREATE TABLE turns (
            id TEXT PRIMARY KEY,
            chat_id TEXT NOT NULL REFERENCES chats ON DELETE CASCADE,
            parent_id TEXT,
            record TEXT NOT NULL  -- engine.turn.Turn as JSON
        )""",
        "CREATE INDEX turns_by_parent ON turns (chat_id, parent_id)",
    ),
)
