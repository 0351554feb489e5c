-- Facts are searched in memory. A scope's number changes whenever that copy must be read again.
CREATE TABLE fact_revisions (
    scope TEXT PRIMARY KEY,
    revision INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TRIGGER facts_added AFTER INSERT ON facts BEGIN
    INSERT INTO fact_revisions VALUES (new.scope, 1)
    ON CONFLICT DO UPDATE SET revision = revision + 1;
END;
CREATE TRIGGER facts_changed AFTER UPDATE OF fact, tags, scope ON facts BEGIN
    INSERT INTO fact_revisions VALUES (old.scope, 1), (new.scope, 1)
    ON CONFLICT DO UPDATE SET revision = revision + 1;
    DELETE FROM fact_vectors WHERE fact_id = old.id AND old.fact != new.fact;
    DELETE FROM proposals
    WHERE old.id IN (target_id, saved_id) AND (old.fact != new.fact OR old.scope != new.scope);
END;
CREATE TRIGGER facts_deleted AFTER DELETE ON facts BEGIN
    UPDATE fact_revisions SET revision = revision + 1 WHERE scope = old.scope;
END;
CREATE TRIGGER facts_embedded AFTER INSERT ON fact_vectors BEGIN
    UPDATE fact_revisions SET revision = revision + 1
    WHERE scope = (SELECT scope FROM facts WHERE id = new.fact_id);
END;

-- `was` and `new` are a fact as JSON. A version is never recalled.
CREATE TABLE fact_versions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    fact_id INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
    scope TEXT NOT NULL,
    change TEXT NOT NULL,
    created_at TEXT NOT NULL,
    was TEXT NOT NULL
);
CREATE INDEX fact_versions_fact ON fact_versions (fact_id);

CREATE TABLE proposals (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL,
    new TEXT NOT NULL,
    change TEXT,
    target_id INTEGER REFERENCES facts ON DELETE CASCADE,
    saved_id INTEGER REFERENCES facts ON DELETE CASCADE
);

-- Eight bits a dimension. `id` orders them by arrival, so a reader fetches only what is new.
CREATE TABLE message_vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    message_id INTEGER NOT NULL UNIQUE REFERENCES messages ON DELETE CASCADE,
    -- The message's, repeated so that a search need not visit hundreds of messages to check it.
    scope TEXT NOT NULL,
    model TEXT NOT NULL,
    vector BLOB NOT NULL
);

-- The summaries that a session's prompt may show. Their texts are in the archive.
CREATE TABLE summaries (
    message_id INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    session_id INTEGER NOT NULL REFERENCES sessions,
    is_meta INTEGER NOT NULL,
    is_folded INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX summaries_session ON summaries (session_id);

-- The excerpts that came with a question, so that later prompts repeat them exactly.
CREATE TABLE turn_passages (
    turn_id INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    first_char INTEGER NOT NULL,
    end_char INTEGER NOT NULL,
    PRIMARY KEY (turn_id, message_id)
) WITHOUT ROWID;
CREATE INDEX turn_passages_message ON turn_passages (message_id);

-- Recent queries, for the buttons that turn their pages: a button holds only 64 bytes.
CREATE TABLE searches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL,
    query TEXT NOT NULL
);

-- The facts that an answer was given. Unlike `turn_facts`, it outlives the session.
CREATE TABLE answer_facts (
    fact_id INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
    message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    PRIMARY KEY (fact_id, message_id)
) WITHOUT ROWID;
CREATE INDEX answer_facts_message ON answer_facts (message_id);
CREATE TRIGGER turn_facts_added AFTER INSERT ON turn_facts BEGIN
    INSERT INTO answer_facts SELECT new.fact_id, answer_id FROM turns WHERE id = new.turn_id;
END;

-- Importing a file again must not bring back what was erased from it.
CREATE TABLE erased_imports (import_key BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TRIGGER imports_erased AFTER DELETE ON messages WHEN old.import_key IS NOT NULL BEGIN
    INSERT INTO erased_imports VALUES (old.import_key);
END;
CREATE TRIGGER imports_stay_erased BEFORE INSERT ON messages
WHEN new.import_key IN erased_imports BEGIN
    SELECT RAISE(IGNORE);
END;
