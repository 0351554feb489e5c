-- What a fact is about: 'thing', or a part of the person's profile. Older facts wait to be sorted.
ALTER TABLE facts ADD COLUMN topic TEXT NOT NULL DEFAULT 'thing';
ALTER TABLE facts ADD COLUMN sorted_by TEXT NOT NULL DEFAULT 'nobody';
-- The requests that it bears on, in a model's words.
ALTER TABLE facts ADD COLUMN subjects TEXT NOT NULL DEFAULT '';
-- The last moment of a fact that has a term.
ALTER TABLE facts ADD COLUMN until TEXT;
CREATE INDEX facts_personal ON facts (scope) WHERE topic != 'thing';
CREATE INDEX facts_to_sort ON facts (sorted_by, topic = 'thing', id DESC)
WHERE sorted_by IN ('nobody', 'guess');
CREATE INDEX facts_to_compare ON facts (id) WHERE NOT consolidated;

-- When its text last changed, if it has.
ALTER TABLE facts ADD COLUMN reworded_at TEXT;
UPDATE facts SET reworded_at = (SELECT max(created_at) FROM fact_versions
    WHERE fact_id = facts.id AND ifnull(former_id, facts.id) = facts.id AND change != 'merge');

-- In a group, the name of its author.
ALTER TABLE facts ADD COLUMN speaker TEXT NOT NULL DEFAULT '';
UPDATE facts SET speaker = ifnull((SELECT speaker FROM messages
    WHERE person = facts.author AND scope = facts.scope AND speaker != ''
    ORDER BY id DESC LIMIT 1), '')
WHERE scope GLOB 'chat:*' AND author != scope;

-- A fact's vector covers its subjects, and the facts about a person have an index of their own.
CREATE TRIGGER facts_sorted AFTER UPDATE OF topic, subjects ON facts
WHEN (old.topic = 'thing') != (new.topic = 'thing') OR old.subjects != new.subjects BEGIN
    UPDATE fact_revisions SET revision = revision + 1 WHERE scope = new.scope;
    DELETE FROM fact_vectors WHERE fact_id = new.id AND old.subjects != new.subjects;
END;

-- The earlier versions that came with a question, so that later prompts repeat them exactly.
CREATE TABLE turn_versions (
    turn_id INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    version_id INTEGER NOT NULL REFERENCES fact_versions ON DELETE CASCADE,
    PRIMARY KEY (turn_id, version_id)
) WITHOUT ROWID;
CREATE INDEX turn_versions_version ON turn_versions (version_id);

-- No model could answer it, so it comes with the conversation's next question.
ALTER TABLE messages ADD COLUMN unanswered INTEGER NOT NULL DEFAULT 0;
CREATE INDEX messages_unanswered ON messages (session_id) WHERE unanswered;
