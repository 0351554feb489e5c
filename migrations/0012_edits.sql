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
