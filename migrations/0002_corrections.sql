-- Messages for which a person asked for another role. They steer that person's routing only.
CREATE TABLE corrections (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    person TEXT NOT NULL,
    text TEXT NOT NULL,
    role TEXT NOT NULL,
    embedder TEXT NOT NULL,
    vector BLOB,
    UNIQUE (person, text)
);
