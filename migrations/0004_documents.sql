-- Folders that are kept in step with the disk.
CREATE TABLE folders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL,
    path TEXT NOT NULL,
    UNIQUE (scope, path)
);

-- A kept document is in the knowledge base. Any other is seen only by the session it was sent to.
CREATE TABLE documents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL,
    name TEXT NOT NULL,
    -- The normalised words of the file's name, by which a question may call it.
    title TEXT NOT NULL,
    -- A long one takes many transactions to write or to delete. Unless it is ready, it is not kept
    -- and has no session or folder, so nothing finds it.
    state TEXT NOT NULL DEFAULT 'writing' CHECK (state IN ('writing', 'ready', 'dropped')),
    kept INTEGER NOT NULL DEFAULT 0,
    session_id INTEGER REFERENCES sessions ON DELETE SET NULL,
    folder_id INTEGER REFERENCES folders ON DELETE CASCADE,
    -- Of a folder's file: its time and size when it was read.
    signature TEXT NOT NULL DEFAULT '',
    -- Of a file that was added from the command line.
    path TEXT NOT NULL DEFAULT '',
    digest TEXT NOT NULL,
    is_log INTEGER NOT NULL,
    pages INTEGER,
    lines INTEGER NOT NULL,
    chars INTEGER NOT NULL,
    passage_count INTEGER NOT NULL,
    -- While it is being written, the time of the last write.
    added_at TEXT NOT NULL
);
CREATE INDEX documents_name ON documents (scope, name);
CREATE INDEX documents_unready ON documents (state) WHERE state != 'ready';
CREATE INDEX documents_session ON documents (session_id);
CREATE INDEX documents_folder ON documents (folder_id);

CREATE TABLE passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    document_id INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    position INTEGER NOT NULL,
    page INTEGER,
    heading TEXT NOT NULL,
    line INTEGER,
    -- Above 0 for the first of each kind of error in a log; higher is graver.
    alarm INTEGER NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (document_id, position)
);

-- Stems under the passage's id. `subject` has those of its file's name and of its headings.
CREATE VIRTUAL TABLE passage_words USING fts5 (
    words, subject, tokenize = 'unicode61 remove_diacritics 0'
);
CREATE TRIGGER passages_unindex AFTER DELETE ON passages BEGIN
    DELETE FROM passage_words WHERE rowid = old.id;
END;

-- Eight bits a dimension. `id` orders them by arrival, so a reader fetches only what is new.
CREATE TABLE passage_vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    passage_id INTEGER NOT NULL UNIQUE REFERENCES passages ON DELETE CASCADE,
    model TEXT NOT NULL,
    vector BLOB NOT NULL
);
CREATE INDEX passage_vectors_model ON passage_vectors (passage_id, model);
