-- Times are ISO 8601 in UTC, so they sort as text.

-- Small named values: the paired owner, what was learnt about each model.
CREATE TABLE state (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

-- Telegram updates that were acknowledged and are not handled yet.
CREATE TABLE inbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    payload TEXT NOT NULL UNIQUE,
    attempts INTEGER NOT NULL DEFAULT 1,
    -- How far its answer got, so that a restart carries on from there.
    preview_id INTEGER,
    turn_id INTEGER,
    parts_sent INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE sessions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL,
    scope TEXT NOT NULL,
    pinned_role TEXT,
    created_at TEXT NOT NULL,
    last_active_at TEXT NOT NULL,
    closed_at TEXT
);
CREATE UNIQUE INDEX sessions_open ON sessions (key) WHERE closed_at IS NULL;

-- The archive. It outlives windows and traces.
CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id INTEGER NOT NULL REFERENCES sessions,
    scope TEXT NOT NULL,
    speaker TEXT NOT NULL,
    text TEXT NOT NULL,
    created_at TEXT NOT NULL
);
CREATE INDEX messages_session ON messages (session_id);

-- Holds normalised stems under the message's id: FTS5 cannot stem Russian or fold its "yo".
CREATE VIRTUAL TABLE message_words USING fts5 (words, tokenize = 'unicode61 remove_diacritics 0');

CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id INTEGER NOT NULL REFERENCES sessions,
    question_id INTEGER NOT NULL REFERENCES messages,
    answer_id INTEGER NOT NULL REFERENCES messages,
    person TEXT NOT NULL,
    role TEXT NOT NULL,
    trace TEXT NOT NULL,
    created_at TEXT NOT NULL,
    in_window INTEGER NOT NULL DEFAULT 1,
    counted INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX turns_session ON turns (session_id);
CREATE INDEX turns_window ON turns (session_id) WHERE in_window;
CREATE INDEX turns_uncounted ON turns (id) WHERE NOT counted;

CREATE TABLE facts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL,
    fact TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    tags TEXT NOT NULL,
    importance REAL NOT NULL CHECK (importance BETWEEN 0 AND 1),
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    last_used_at TEXT,
    use_count INTEGER NOT NULL DEFAULT 0,
    UNIQUE (scope, fingerprint)
);

CREATE VIRTUAL TABLE fact_words USING fts5 (words, tokenize = 'unicode61 remove_diacritics 0');
CREATE TRIGGER facts_unindex AFTER DELETE ON facts BEGIN
    DELETE FROM fact_words WHERE rowid = old.id;
END;

CREATE TABLE fact_vectors (
    fact_id INTEGER PRIMARY KEY REFERENCES facts ON DELETE CASCADE,
    model TEXT NOT NULL,
    vector BLOB NOT NULL
);

-- Windows and traces point at facts and hold no copy, so a forgotten fact leaves them too.
CREATE TABLE turn_facts (
    turn_id INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    fact_id INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
    rank INTEGER NOT NULL,
    quoted INTEGER NOT NULL,
    PRIMARY KEY (turn_id, fact_id)
) WITHOUT ROWID;
CREATE INDEX turn_facts_fact ON turn_facts (fact_id);

-- `day` is in the configured time zone; `latency_ms` is a sum.
CREATE TABLE usage (
    day TEXT NOT NULL,
    person TEXT NOT NULL,
    role TEXT NOT NULL,
    model TEXT NOT NULL,
    verdict TEXT NOT NULL,
    turns INTEGER NOT NULL,
    prompt_tokens INTEGER NOT NULL,
    answer_tokens INTEGER NOT NULL,
    latency_ms INTEGER NOT NULL,
    escalations INTEGER NOT NULL,
    PRIMARY KEY (day, person, role, model, verdict)
) WITHOUT ROWID;
