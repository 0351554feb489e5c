-- Who added it. In a group only they or an admin may change it; with NULL, only an admin.
ALTER TABLE facts ADD COLUMN author TEXT;
ALTER TABLE documents ADD COLUMN author TEXT;

-- The chat message that saved it, so that an edit of that message replaces it.
ALTER TABLE facts ADD COLUMN message TEXT;
CREATE INDEX facts_message ON facts (message) WHERE message IS NOT NULL;
