CREATE TABLE watches (
    -- Never reused, so an old button cannot reach a new watch.
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL,
    person TEXT NOT NULL,
    session_key TEXT NOT NULL,
    language TEXT NOT NULL,
    spec TEXT NOT NULL,
    reported_at TEXT NOT NULL,
    is_paused INTEGER NOT NULL DEFAULT 0,
    state TEXT NOT NULL
);

CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL,
    -- Empty for the chat that the settings name.
    session_key TEXT NOT NULL,
    key TEXT NOT NULL,
    title TEXT NOT NULL,
    text TEXT NOT NULL,
    urgency INTEGER NOT NULL,
    count INTEGER NOT NULL DEFAULT 1,
    first_at TEXT NOT NULL,
    last_at TEXT NOT NULL,
    resolved_at TEXT,
    muted_until TEXT,
    is_summary INTEGER NOT NULL DEFAULT 0,
    summary_id INTEGER REFERENCES alerts ON DELETE CASCADE,
    -- Its message is to be sent or edited for as long as these two differ.
    revision INTEGER NOT NULL DEFAULT 1,
    shown_revision INTEGER NOT NULL DEFAULT 0,
    shown_at TEXT,
    shown_in TEXT,
    message_id INTEGER,
    is_explained INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX alerts_key ON alerts (key);
CREATE INDEX alerts_due ON alerts (id) WHERE revision != shown_revision;
CREATE INDEX alerts_shown ON alerts (shown_at) WHERE shown_at NOT NULL;
CREATE INDEX alerts_summary ON alerts (summary_id) WHERE summary_id NOT NULL;

-- A task's text is run as a turn. A digest is put together by code.
ALTER TABLE reminders ADD COLUMN kind TEXT NOT NULL DEFAULT 'reminder';
