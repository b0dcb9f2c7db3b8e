-- Ties a fact to its evidence: a file or a probe. What was seen there is in the state, never here.
CREATE TABLE memtend_watch (
  id TEXT PRIMARY KEY,
  file TEXT,
  probe TEXT,
  json_path TEXT,
  pattern TEXT,
  expect TEXT,
  set_by TEXT,
  set_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
  -- Made from the id, the fact's text and the five columns above, with a key that is in the state.
  seal TEXT NOT NULL
) WITHOUT ROWID;
