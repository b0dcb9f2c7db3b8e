-- memtend's tables inside a store. The agent's SQLite parses them too, so they keep to 3.37 syntax.
-- Times are UTC YYYY-MM-DD HH:MM:SS.

CREATE TABLE memtend_meta (key TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;

-- Every change, by any writer. It holds ids, never text, so it keeps no copy of what a user deletes.
-- The newest row is never trimmed, so that seq only grows.
CREATE TABLE memtend_log (
  seq INTEGER PRIMARY KEY,
  at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
  id TEXT,
  -- insert, update, delete; found (at adoption: recent or untrusted); hold, release, approve
  event TEXT NOT NULL,
  -- For an update, a bit per column: 1 subject, 2 fact, 4 source, 8 created_at, 16 confirmed_at,
  -- 32 expires_at, 64 superseded_by.
  changed INTEGER,
  -- The row's superseded_by; for hold and release, the reason.
  other TEXT,
  -- Who did it through memtend, and with which command. NULL for plain SQL.
  actor TEXT,
  action TEXT
);

-- The row that the running INSERT collides with, if any. INSERT OR REPLACE fires no delete trigger.
CREATE TABLE memtend_clash (changed INTEGER NOT NULL, was_trusted INTEGER NOT NULL);

-- What memtend knows about a fact. Most facts have no row. A row outlives its fact while that is in the trash.
CREATE TABLE memtend_fact (
  id TEXT PRIMARY KEY,
  replaced_at TEXT,
  -- Who approved the present text and source: an actor, or 'adoption'. A change of either clears it.
  approved_by TEXT,
  -- 1 once the fact has been trusted or approved. From then on its predecessor stays replaced.
  accepted INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;

-- Holds set by jobs; reason is credential, check or erased. The hold of an untrusted source is derived, not stored.
CREATE TABLE memtend_hold (
  id TEXT NOT NULL,
  reason TEXT NOT NULL,
  held_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
  PRIMARY KEY (id, reason)
) WITHOUT ROWID;

-- The fact's own columns have no type here, so that every value comes back exactly as it went in.
CREATE TABLE memtend_trash (
  seq INTEGER PRIMARY KEY,
  trashed_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
  -- expired, history, extra_sql, forgotten, dangling, restore
  reason TEXT NOT NULL,
  -- Rows of one chain that share a batch come back together.
  batch TEXT,
  id TEXT,
  subject, fact, source, created_at, confirmed_at, expires_at, superseded_by
);

-- The user's extra columns of a row in the trash.
CREATE TABLE memtend_trash_value (
  trash INTEGER NOT NULL,
  name TEXT NOT NULL,
  value,
  PRIMARY KEY (trash, name)
);

-- The facts that pointed at a row in the trash and were pointed past it.
CREATE TABLE memtend_trash_link (trash INTEGER NOT NULL, id TEXT NOT NULL, PRIMARY KEY (trash, id)) WITHOUT ROWID;
