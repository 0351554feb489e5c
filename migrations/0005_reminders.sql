CREATE TABLE reminders (
    -- Never reused, so an old button cannot reach a new reminder.
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL,
    person TEXT NOT NULL,
    session_key TEXT NOT NULL,
    speaker TEXT NOT NULL,
    language TEXT NOT NULL,
    zone TEXT NOT NULL,
    text TEXT NOT NULL,
    due TEXT NOT NULL,
    repeat TEXT,
    -- The message that asked for it, so that an edit replaces it.
    source TEXT,
    -- When to send it. NULL once it has arrived: it then stays a while, to be snoozed.
    send_at TEXT,
    failures INTEGER NOT NULL DEFAULT 0,
    refused_since TEXT
);
CREATE INDEX reminders_by_scope ON reminders (scope);
