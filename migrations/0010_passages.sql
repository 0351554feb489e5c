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
