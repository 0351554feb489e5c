-- The exchanges that a client keeps a copy of, by their shapes: see store/copies.py.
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
