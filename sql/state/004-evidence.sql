-- What checks have seen for each watched fact. A row is written only when that changes. Its text is masked.
CREATE TABLE evidence (
  store TEXT NOT NULL,
  id TEXT NOT NULL,
  -- Tells one watch of this fact from the next, which starts afresh.
  watch TEXT NOT NULL,
  -- The file or probe, in words.
  place TEXT NOT NULL,
  expect TEXT,
  -- The evidence as last accepted, and as it is now if that differs: a hash of all of it, and the telling line.
  before_hash TEXT,
  before TEXT,
  now_hash TEXT,
  now TEXT,
  -- 1 once a person has approved the fact in spite of now_hash.
  excused INTEGER NOT NULL DEFAULT 0,
  failures INTEGER NOT NULL DEFAULT 0,
  error TEXT,
  -- mismatch, changed, unreadable or lapsed; NULL when all is well, or the finding is settled.
  finding TEXT,
  since TEXT,
  reported INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (store, id)
) WITHOUT ROWID;
CREATE INDEX evidence_finding ON evidence (store) WHERE finding IS NOT NULL;

-- The start of evidence of which nothing is expected, kept to show the line that changes.
CREATE TABLE evidence_text (hash TEXT PRIMARY KEY, text TEXT NOT NULL);
