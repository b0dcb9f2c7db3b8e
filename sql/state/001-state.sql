-- What must outlive a restore. Times are UTC YYYY-MM-DD HH:MM:SS.

-- A row with no finished_at is running, or was killed.
CREATE TABLE run (
  seq INTEGER PRIMARY KEY,
  job TEXT NOT NULL,
  started_at TEXT NOT NULL,
  finished_at TEXT,
  exit_code INTEGER,
  summary TEXT
);
CREATE INDEX run_job ON run (job, seq);

-- Something for the next digest to say that is not a change to a fact. Never fact text.
CREATE TABLE notice (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  at TEXT NOT NULL,
  level TEXT NOT NULL,
  text TEXT NOT NULL UNIQUE
);

CREATE TABLE setting (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
