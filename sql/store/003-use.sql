-- When memtend last gave a fact to a reader. The user's own last_used_at column, if there is one, is written too.
CREATE TABLE memtend_use (id TEXT PRIMARY KEY, last_used_at TEXT NOT NULL) WITHOUT ROWID;
