-- What is left of erased facts: salted hashes, described in src/state/tombstones.ts.
CREATE TABLE tombstone (
  salt TEXT NOT NULL,
  mark TEXT NOT NULL,
  erased_at TEXT NOT NULL,
  PRIMARY KEY (salt, mark)
) WITHOUT ROWID;

-- Each digest that left, so that erase can cut a saved one and name the mails that it can't reach.
CREATE TABLE digest (
  seq INTEGER PRIMARY KEY,
  at TEXT NOT NULL,
  -- Under state_dir/digests, without its extension. NULL for a mail.
  file TEXT,
  -- JSON: for each of its rows, in order, the store and then the ids whose text the row shows.
  facts TEXT NOT NULL
);
