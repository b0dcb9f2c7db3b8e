-- What was answered in review.
CREATE TABLE memtend_review (
  id TEXT PRIMARY KEY,
  -- The last answer that counts towards the week's share.
  answered_at TEXT,
  snoozed_at TEXT,
  snoozed_until TEXT,
  -- When someone last said that the fact should stay as it is.
  kept_at TEXT,
  -- What an agent read before it confirmed the fact at that time.
  evidence TEXT
) WITHOUT ROWID;
