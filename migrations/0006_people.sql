-- Whose question it is or answers, so that they can take it out of a group's archive too.
ALTER TABLE messages ADD COLUMN person TEXT;
UPDATE messages SET person = turns.person FROM turns WHERE messages.id IN (question_id, answer_id);
-- What the front end calls it, by which an edit is recognised.
ALTER TABLE messages ADD COLUMN source TEXT;

-- Only those of each session's latest question with images, for a retry or a follow-up.
CREATE TABLE images (
    id INTEGER PRIMARY KEY,
    session_id INTEGER NOT NULL REFERENCES sessions,
    message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    data BLOB NOT NULL
);
CREATE INDEX images_message ON images (message_id);

CREATE TABLE preferences (
    scope TEXT PRIMARY KEY,
    chosen TEXT NOT NULL
) WITHOUT ROWID;

-- Telegram's people and groups. With no standing, the settings decide.
CREATE TABLE members (
    chat_id INTEGER PRIMARY KEY,
    name TEXT NOT NULL DEFAULT '',
    language TEXT NOT NULL DEFAULT 'en',
    standing TEXT CHECK (standing IN ('allowed', 'asked', 'refused')),
    -- Of a supergroup: the id that it had as a group, under which its memory stays.
    former_id INTEGER UNIQUE
);

CREATE TABLE invitations (
    code_hash BLOB PRIMARY KEY,
    expires_at TEXT NOT NULL
) WITHOUT ROWID;
