-- A list exists for as long as it has items.
CREATE TABLE list_items (
    -- Never reused, so an old button cannot reach a new item.
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL,
    list TEXT NOT NULL,
    text TEXT NOT NULL,
    author TEXT NOT NULL
);
CREATE INDEX list_items_scope ON list_items (scope);

-- What was done in the last days, for Undo, for "it" in the next message, and for a replay.
CREATE TABLE deeds (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL,
    session_key TEXT NOT NULL,
    person TEXT NOT NULL,
    -- The message that asked for it, and the update that brought that.
    source TEXT,
    inbox_id INTEGER,
    fact_id INTEGER REFERENCES facts ON DELETE CASCADE,
    created_at TEXT NOT NULL,
    is_undone INTEGER NOT NULL DEFAULT 0,
    deed TEXT NOT NULL
);
CREATE INDEX deeds_session ON deeds (session_key);
CREATE INDEX deeds_fact ON deeds (fact_id) WHERE fact_id IS NOT NULL;

-- Once its actions are done: what else the message asks, which is still to be answered.
ALTER TABLE inbox ADD COLUMN question TEXT;
