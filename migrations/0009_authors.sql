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
