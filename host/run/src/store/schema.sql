-- `head`, `board`, `result` and `remark` are JSON. Runs are numbered in the order of their start.
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    head TEXT NOT NULL
) STRICT;

CREATE TABLE jobs (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    job INTEGER NOT NULL,
    head TEXT NOT NULL,
    PRIMARY KEY (run, job)
) STRICT;

CREATE TABLE boards (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    job INTEGER NOT NULL,
    number INTEGER NOT NULL,
    board TEXT NOT NULL,
    PRIMARY KEY (run, job, number)
) STRICT;

-- `number` is the test's index in the job's document of tests.
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    job INTEGER NOT NULL,
    number INTEGER NOT NULL,
    test TEXT NOT NULL,
    board INTEGER NOT NULL,
    verdict TEXT NOT NULL,
    steps INTEGER NOT NULL,
    micros INTEGER NOT NULL
) STRICT;
CREATE INDEX attempts_by_job ON attempts (run, job);

-- Apart from `attempts`, so that history reads a tenth of the pages.
CREATE TABLE results (
    attempt INTEGER PRIMARY KEY REFERENCES attempts ON DELETE CASCADE,
    result TEXT NOT NULL
) STRICT;

CREATE TABLE remarks (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    job INTEGER NOT NULL,
    remark TEXT NOT NULL
) STRICT;

CREATE TABLE documents (
    hash TEXT PRIMARY KEY,
    gzip BLOB NOT NULL
) STRICT;
