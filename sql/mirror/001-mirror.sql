-- The private copy of a store of another kind. It is adopted like any SQLite store; these tables tie it to the real one.

CREATE TABLE memory (
  id TEXT PRIMARY KEY,
  subject TEXT,
  fact TEXT,
  source TEXT,
  created_at TEXT DEFAULT (datetime('now')),
  confirmed_at TEXT DEFAULT (datetime('now')),
  expires_at TEXT,
  superseded_by TEXT
);
CREATE INDEX memory_expires ON memory (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE mirror_meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- The rows that the store had at the last pull. `key` is the store's id and `id` the mirror's: they differ where
-- memtend named a fact before the store did. A fact with no row here is the mirror's alone: history, or not yet pushed.
CREATE TABLE mirror_row (
  key TEXT PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  version TEXT NOT NULL,
  file TEXT,
  line INTEGER
) WITHOUT ROWID;

-- The facts that memtend changed and the store has yet to follow. Triggers fill it, so that a change and its entry
-- commit together. What to send is worked out from memory and mirror_row, so it holds no text.
CREATE TABLE mirror_change (
  -- Grows with each further change.
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  -- The log's bits.
  changed INTEGER NOT NULL,
  -- 1 from just before the adapter is called until its answer is recorded: the store may or may not have it.
  sent INTEGER NOT NULL DEFAULT 0,
  -- 1 while it waits for a person to release a held fact, not for the store.
  parked INTEGER NOT NULL DEFAULT 0,
  reason TEXT
);

-- Has a row only inside a transaction that makes the mirror follow the store.
CREATE TABLE mirror_following (active INTEGER);

CREATE VIEW mirror_touch (id, changed) AS SELECT NULL, NULL;

CREATE TRIGGER mirror_touched INSTEAD OF INSERT ON mirror_touch WHEN NEW.id IS NOT NULL AND NEW.changed
BEGIN
  INSERT INTO mirror_change (id, changed) VALUES (NEW.id, NEW.changed)
  ON CONFLICT (id) DO UPDATE SET changed = changed | excluded.changed, seq = (SELECT max(seq) + 1 FROM mirror_change);
END;

CREATE TRIGGER mirror_inserted AFTER INSERT ON memory WHEN NOT EXISTS (SELECT 1 FROM mirror_following)
BEGIN
  INSERT INTO mirror_touch VALUES (NEW.id, 127);
END;

CREATE TRIGGER mirror_updated AFTER UPDATE ON memory WHEN NOT EXISTS (SELECT 1 FROM mirror_following)
BEGIN
  INSERT INTO mirror_touch VALUES (NEW.id, iif(NEW.id IS OLD.id, {changed OLD}, 127));
  INSERT INTO mirror_touch SELECT OLD.id, 127 WHERE NEW.id IS NOT OLD.id;
END;

CREATE TRIGGER mirror_deleted AFTER DELETE ON memory WHEN NOT EXISTS (SELECT 1 FROM mirror_following)
BEGIN
  INSERT INTO mirror_touch VALUES (OLD.id, 127);
END;
