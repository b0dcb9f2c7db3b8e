-- The table that agents read and write, as `memtend init` creates it.

-- name: table
CREATE TABLE memory (
  id TEXT PRIMARY KEY,
  subject TEXT NOT NULL,
  fact TEXT NOT NULL,
  source TEXT NOT NULL,
  created_at TEXT NOT NULL DEFAULT (datetime('now')),
  confirmed_at TEXT NOT NULL DEFAULT (datetime('now')),
  expires_at TEXT,
  superseded_by TEXT REFERENCES memory(id) ON DELETE CASCADE
);
CREATE INDEX memory_expires ON memory(expires_at);
CREATE INDEX memory_superseded ON memory(superseded_by);

-- name: view
-- The view of a plain store. Adoption replaces it, and `uninstall --detach` puts it back.
CREATE VIEW live_memory AS
  SELECT id, subject, fact, source, confirmed_at, expires_at FROM memory
  WHERE superseded_by IS NULL AND (expires_at IS NULL OR expires_at > datetime('now'))
