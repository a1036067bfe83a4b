-- The entity types of the model for which the workspace was made.
CREATE TABLE types (name TEXT PRIMARY KEY);

-- The models that have used it: a digest of each one's weights, and its folder's name or its Hub id.
CREATE TABLE models (name TEXT PRIMARY KEY);

-- One row, for the model and the lexicon's files with which all rows agree that are not stale.
CREATE TABLE followed (stamp TEXT);
INSERT INTO followed VALUES (NULL);

CREATE TABLE collections (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    size INTEGER NOT NULL,
    sheet TEXT,
    field TEXT NOT NULL,
    data BLOB NOT NULL,  -- the file as it came, so that downloads have its columns
    header_line INTEGER  -- if a person chose it
);

CREATE TABLE rows (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    collection INTEGER NOT NULL REFERENCES collections ON DELETE CASCADE,
    number INTEGER NOT NULL,
    reviewed INTEGER NOT NULL,
    doubt REAL,
    stale INTEGER NOT NULL DEFAULT 1,  -- 0 if its mentions are current. It rises with each reason to check them.
    basis TEXT,                        -- a hash of all that its mentions were made from
    key TEXT NOT NULL,                 -- the text as the lexicon compares it
    text TEXT NOT NULL,
    cells TEXT NOT NULL DEFAULT '',    -- the short ones of its other columns, each between tabs
    draw INTEGER                       -- its place in the collection's random sample, if it is in that
);
CREATE INDEX drawn_rows ON rows (collection, draw) WHERE draw;
CREATE INDEX rows_in_order ON rows (collection);
CREATE INDEX stale_rows ON rows (collection) WHERE stale;
CREATE INDEX reviewed_rows ON rows (collection) WHERE reviewed;

-- A row's entities: its review's if it has one, or else the model's. One can lie inside another.
CREATE TABLE mentions (
    row INTEGER NOT NULL REFERENCES rows ON DELETE CASCADE,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    type TEXT NOT NULL,
    score REAL NOT NULL,
    word TEXT NOT NULL,
    count_group TEXT NOT NULL,
    details TEXT NOT NULL,  -- JSON, with the fields that not every entity has
    PRIMARY KEY (row, start, end, type)
) WITHOUT ROWID;
CREATE INDEX mentions_by_type ON mentions (type, row, score);
CREATE INDEX mentions_by_group ON mentions (count_group);

-- A review is of a text, wherever that stands, and it outlives its collection.
CREATE TABLE reviews (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL,
    text TEXT NOT NULL UNIQUE,
    spans TEXT NOT NULL,     -- JSON, as is the next
    predicted TEXT NOT NULL, -- what the model had when the text was first reviewed
    is_held_out INTEGER NOT NULL DEFAULT 0,  -- its text was in a random sample, so it is never trained on
    details TEXT NOT NULL DEFAULT '[]'       -- JSON: spans, each with the id or context that a person gave it
);

CREATE TABLE dismissed (word TEXT, type TEXT, PRIMARY KEY (word, type));

PRAGMA user_version = 3;
