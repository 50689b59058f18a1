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
            listed INTEGER NOT NULL DEFAULT 1,  -- the chat of a run's row is not, until the user continues it
            deleted INTEGER NOT NULL DEFAULT 0  -- hidden, until the delete is undone or the chat is erased
        )""",
        "CREATE INDEX chats_as_listed ON chats (deleted, listed, pinned, updated)",
        """CREATE TABLE turns (
            number INTEGER PRIMARY KEY,  -- higher than its parent's
            chat_id TEXT NOT NULL REFERENCES chats (id) ON DELETE CASCADE,
            id TEXT NOT NULL,
            parent_id TEXT,
            waiting INTEGER NOT NULL,  -- for an approval
            record TEXT NOT NULL,  -- engine.turn.Turn as JSON
            UNIQUE (chat_id, id)
        )""",
        "CREATE INDEX turns_by_parent ON turns (chat_id, parent_id, id)",
        "CREATE INDEX turns_waiting ON turns (chat_id, id) WHERE waiting",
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
        """CREATE TABLE runs (
            id TEXT PRIMARY KEY,
            job_key TEXT NOT NULL,  -- the same for the same job on the same file
            rows_key TEXT NOT NULL,  -- and this for the same rows
            title TEXT NOT NULL,
            created REAL NOT NULL,
            job TEXT NOT NULL,  -- engine.runs.Job as JSON
            path TEXT NOT NULL,
            input_columns TEXT NOT NULL,
            wish TEXT NOT NULL,
            row_limit INTEGER NOT NULL,  -- for trying the first rows
            reason TEXT NOT NULL
        )""",
        """CREATE TABLE run_rows (
            run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
            place INTEGER NOT NULL,
            number INTEGER NOT NULL,
            record TEXT NOT NULL,
            problem TEXT NOT NULL,
            chat_id TEXT NOT NULL,  -- which exists once the row has begun
            state TEXT NOT NULL,
            result TEXT NOT NULL,
            error TEXT NOT NULL,
            call TEXT,  -- that it is parked on
            PRIMARY KEY (run_id, place)
        )""",
        "CREATE INDEX run_rows_by_state ON run_rows (run_id, state, place)",
        "CREATE INDEX run_rows_by_chat ON run_rows (chat_id)",
        "CREATE INDEX run_rows_parked ON run_rows (run_id, place) WHERE call IS NOT NULL",
        # Counting at every change would make a run's cost grow with the square of its rows.
        """CREATE TABLE run_counts (
            run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
            state TEXT NOT NULL,
            count INTEGER NOT NULL,
            PRIMARY KEY (run_id, state)
        ) WITHOUT ROWID""",
        """CREATE TRIGGER count_row AFTER INSERT ON run_rows BEGIN
            UPDATE run_counts SET count = count + 1 WHERE run_id = new.run_id AND state = new.state;
        END""",
        """CREATE TRIGGER recount_row AFTER UPDATE OF state ON run_rows BEGIN
            UPDATE run_counts SET count = count + (state = new.state) - (state = old.state)
            WHERE run_id = new.run_id AND state IN (old.state, new.state);
        END""",
    ),
)
