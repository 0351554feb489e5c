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
CREATE INDEX sessions_key ON sessions (key);
CREATE UNIQUE INDEX sessions_open ON sessions (key) WHERE closed_at IS NULL;

-- The archive. It outlives windows and traces.
CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id INTEGER NOT NULL REFERENCES sessions,
    scope TEXT NOT NULL,
    author TEXT NOT NULL CHECK (author IN ('person', 'assistant', 'summary')),
    text TEXT NOT NULL,
    created_at TEXT NOT NULL,
    -- Of an imported message: who wrote it, its name in its file, and what makes it a repeat.
    speaker TEXT NOT NULL DEFAULT '',
    ref TEXT,
    import_key BLOB,
    -- It has yet to be read for facts.
    to_examine INTEGER NOT NULL DEFAULT 0,
    -- It repeats what a fact said before it was changed.
    outdated INTEGER NOT NULL DEFAULT 0,
    -- The number of a forgotten fact that it holds; 0 if that is not known.
    forgotten_fact INTEGER
);
CREATE INDEX messages_session ON messages (session_id);
CREATE UNIQUE INDEX messages_imported ON messages (import_key) WHERE import_key IS NOT NULL;
CREATE INDEX messages_to_examine ON messages (id) WHERE to_examine;
CREATE INDEX messages_forgotten ON messages (forgotten_fact) WHERE forgotten_fact IS NOT NULL;

-- Holds normalised stems under the message's id: FTS5 cannot stem Russian or fold its "yo".
CREATE VIRTUAL TABLE message_words USING fts5 (words, tokenize = 'unicode61 remove_diacritics 0');
CREATE TRIGGER messages_unindex AFTER DELETE ON messages BEGIN
    DELETE FROM message_words WHERE rowid = old.id;
END;

CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id INTEGER NOT NULL REFERENCES sessions,
    question_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    answer_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    person TEXT NOT NULL,
    role TEXT NOT NULL,
    trace TEXT NOT NULL,
    created_at TEXT NOT NULL,
    in_window INTEGER NOT NULL DEFAULT 1,
    -- It has left the window, and no summary covers it yet.
    to_summarise INTEGER NOT NULL DEFAULT 0,
    counted INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX turns_session ON turns (session_id);
CREATE INDEX turns_window ON turns (session_id) WHERE in_window;
CREATE INDEX turns_question ON turns (question_id);
CREATE INDEX turns_answer ON turns (answer_id);
CREATE INDEX turns_to_summarise ON turns (session_id) WHERE to_summarise;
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
    source TEXT NOT NULL,
    confidence REAL NOT NULL,
    quote TEXT NOT NULL,
    pinned INTEGER NOT NULL,
    -- It has been compared with the other facts since it last changed.
    consolidated INTEGER NOT NULL DEFAULT 0,
    UNIQUE (scope, fingerprint)
);
CREATE INDEX facts_pinned ON facts (scope) WHERE pinned;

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
