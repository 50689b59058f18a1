"""The database's layout. A file's `user_version` counts the migrations applied to it."""

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE chats (
            number INTEGER PRIMARY KEY,
            id TEXT NOT NULL UNIQUE,
            title TEXT NOT NULL,
            updated REAL NOT NULL,
            pinned INTEGER NOT NULL DEFAULT 0,
            named_by_user INTEGER NOT NULL DEFAULT 0,
            leaf_id TEXT NOT NULL,  -- the last turn of the branch on show
            deleted INTEGER NOT NULL DEFAULT 0  -- hidden, until the delete is undone or the chat is erased
        )""",
        "CREATE INDEX chats_as_listed ON chats (deleted, pinned, updated)",
        """CREATE TABLE turns (
            number INTEGER PRIMARY KEY,  -- higher than its parent's
            chat_id TEXT NOT NULL REFERENCES chats (id) ON DELETE CASCADE,
            id TEXT NOT NULL,
            parent_id TEXT,
            record TEXT NOT NULL,  -- engine.turn.Turn as JSON
            UNIQUE (chat_id, id)
        )""",
        "CREATE INDEX turns_by_parent ON turns (chat_id, parent_id, id)",
        """CREATE TABLE tool_uses (
            turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
            tool TEXT NOT NULL,
            PRIMARY KEY (turn, tool)
        ) WITHOUT ROWID""",
        "CREATE INDEX tool_uses_by_tool ON tool_uses (tool, turn)",
        "CREATE TABLE drafts (chat_id TEXT PRIMARY KEY, text TEXT NOT NULL, files TEXT NOT NULL)",
        # A row for each turn under its number, and for each title under its chat's number negated.
        """CREATE VIRTUAL TABLE texts USING fts5 (words, text UNINDEXED, tokenize = "ascii tokenchars '+#'")""",
        """CREATE TRIGGER unindex_turn AFTER DELETE ON turns BEGIN
            DELETE FROM texts WHERE rowid = old.number;
        END""",
        """CREATE TRIGGER unindex_chat AFTER DELETE ON chats BEGIN
            DELETE FROM texts WHERE rowid = -old.number;
            DELETE FROM drafts WHERE chat_id = old.id;
        END""",
    ),
)
