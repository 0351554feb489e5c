-- Who added it. In a group only they or an admin may change it; with NULL, only an admin.
ALTER TABLE facts ADD COLUMN author TEXT;
ALTER TABLE documents ADD COLUMN author TEXT;

-- The chat message that saved it, so that an edit of that message replaces it.
ALTER TABLE facts ADD COLUMN message TEXT;
CREATE INDEX facts_message ON facts (message) WHERE message IS NOT NULL;

-- The number that the fact had then: another than `fact_id` if it was merged into that one.
ALTER TABLE fact_versions ADD COLUMN former_id INTEGER;

-- With the standing 'refused': they were only denied a private chat, and not removed.
ALTER TABLE members ADD COLUMN declined INTEGER NOT NULL DEFAULT 0;

-- The deletions and changes of access that a restore must not undo. It holds no text.
CREATE TABLE ledger (
    id TEXT NOT NULL UNIQUE,
    created_at TEXT NOT NULL,
    act TEXT NOT NULL
);

-- Whose data the scope 'owner' holds: the paired person's, or that of its last Telegram chat.
INSERT INTO state SELECT 'owner_scope_holder', holder FROM (
    SELECT coalesce(
        (SELECT nullif(value, 'null') FROM state WHERE key = 'paired_owner'),
        (SELECT CAST(substr(key, 10) AS INTEGER) FROM sessions
         WHERE scope = 'owner' AND key GLOB 'telegram:*' ORDER BY last_active_at DESC LIMIT 1)
    ) AS holder
) WHERE holder IS NOT NULL;

-- The messages that a coordinate retells, so that it goes when one of them is forgotten.
CREATE TABLE summary_sources (
    message_id INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    summary_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE
);
CREATE INDEX summary_sources_summary ON summary_sources (summary_id);
CREATE INDEX messages_summaries ON messages (session_id, created_at) WHERE author = 'summary';

-- An existing coordinate has the time of its last turn, and retells those since the one before.
CREATE TEMP TABLE coordinates AS
SELECT session_id, created_at, id FROM messages
WHERE author = 'summary' AND id NOT IN (SELECT message_id FROM summaries WHERE is_meta)
AND (session_id, created_at) IN (SELECT session_id, created_at FROM messages WHERE author = 'assistant');
CREATE INDEX temp.coordinates_order ON coordinates (session_id, created_at, id);
INSERT INTO summary_sources SELECT * FROM (
    SELECT id, (
        SELECT id FROM coordinates
        WHERE session_id = messages.session_id AND created_at >= messages.created_at
        AND id > messages.id ORDER BY created_at, id LIMIT 1
    ) AS summary_id FROM messages WHERE author != 'summary'
) WHERE summary_id IS NOT NULL;
DROP TABLE coordinates;

-- Set while the passage holds a forgotten fact. Then no search finds it and no model sees it.
ALTER TABLE passages ADD COLUMN forgotten_fact INTEGER;

-- What a document's size is told in, and how many it has. NULL until its passages are measured.
ALTER TABLE documents ADD COLUMN unit TEXT CHECK (unit IN ('rows', 'pages', 'lines'));
ALTER TABLE documents ADD COLUMN unit_count INTEGER;
CREATE INDEX documents_unmeasured ON documents (id) WHERE unit IS NULL;

-- The rows, pages or lines that a passage covers, and whether it has only a part of the first
-- and of the last.
ALTER TABLE passages ADD COLUMN first_unit INTEGER NOT NULL DEFAULT 1;
ALTER TABLE passages ADD COLUMN last_unit INTEGER NOT NULL DEFAULT 0;
ALTER TABLE passages ADD COLUMN starts_inside INTEGER NOT NULL DEFAULT 0;
ALTER TABLE passages ADD COLUMN ends_inside INTEGER NOT NULL DEFAULT 0;

-- The header of the table that the passage starts in, if that stands in an earlier passage.
ALTER TABLE passages ADD COLUMN header TEXT NOT NULL DEFAULT '';

-- The exchanges that a client keeps a copy of, by their shapes: see store/client_copies.py.
-- A row with no message stands for an exchange that must not be taken in again.
CREATE TABLE copies (
    message_id INTEGER REFERENCES messages ON DELETE SET NULL,
    question INTEGER NOT NULL,
    answer INTEGER NOT NULL
);
CREATE INDEX copies_message ON copies (message_id);
CREATE INDEX copies_question ON copies (question, message_id);
CREATE INDEX copies_answer ON copies (answer, message_id);

-- The key of a client's message is a digest of all that was said up to it, so a short secret
-- could be guessed from it. It goes with a forgotten message, and so do the later ones.
CREATE TRIGGER copies_unkeyed BEFORE DELETE ON messages
WHEN old.forgotten_fact NOT NULL AND old.id IN (SELECT message_id FROM copies) BEGIN
    UPDATE messages SET import_key = NULL
    WHERE id > old.id AND import_key NOT NULL AND session_id IN (
        SELECT old.session_id
        UNION SELECT session_id FROM turns WHERE question_id = old.id OR answer_id = old.id
    );
END;
CREATE TRIGGER copies_leave_no_key BEFORE INSERT ON erased_imports
WHEN length(new.import_key) = 20 AND substr(new.import_key, 1, 4) = CAST('chat' AS BLOB) BEGIN
    SELECT RAISE(IGNORE);
END;

-- These pins held for one request. From now on a pin is `/model`'s, and lasts.
UPDATE sessions SET pinned_role = NULL WHERE key GLOB 'http:v1/*';

-- The Telegram messages that were for the bot, so that an edit is understood after a restart too.
CREATE TABLE chat_messages (
    source TEXT PRIMARY KEY,
    person TEXT NOT NULL,
    -- 16 bits of its content, which tell an edit from a reaction, and the update that gave them.
    checksum INTEGER,
    inbox_id INTEGER NOT NULL DEFAULT 0,
    -- It came with others, as a part of a paste or an album.
    is_part INTEGER NOT NULL DEFAULT 0,
    -- The fact that it asked to remember. The number outlives the fact, to show that it is gone.
    fact_id INTEGER
) WITHOUT ROWID;

-- Telegram does not say when a button was pressed.
ALTER TABLE inbox ADD COLUMN received_at TEXT;

-- Where the time came as an answer to "when?": that message, and the words of the request.
ALTER TABLE reminders ADD COLUMN answer_source TEXT;
ALTER TABLE reminders ADD COLUMN request TEXT NOT NULL DEFAULT '';
-- Of its last delivery: what the clock showed, and for when it was due.
ALTER TABLE reminders ADD COLUMN sent_at TEXT;
ALTER TABLE reminders ADD COLUMN sent_due TEXT;

-- Messages whose text has changed, in order, for the indexes that are held in memory.
CREATE TABLE rewordings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    message_id INTEGER NOT NULL UNIQUE REFERENCES messages ON DELETE CASCADE
);
CREATE TRIGGER messages_reworded AFTER UPDATE OF text ON messages BEGIN
    DELETE FROM rewordings WHERE message_id = new.id;
    INSERT INTO rewordings (message_id) VALUES (new.id);
END;
